#include "hardware/limits.hpp"

#include <gtest/gtest.h>

namespace braid::hardware {
namespace {

Profile ampere() {
  Profile profile;
  profile.max_threads_per_block = 1024;
  profile.max_shared_bytes_per_block = 101376;
  profile.max_block = {1024, 1024, 64};
  profile.max_grid = {2147483647, 65535, 65535};
  return profile;
}

std::string problem(const Shape& shape, const Profile& profile = ampere()) {
  return shape_problem(profile, shape).value_or("none");
}

TEST(Limits, ShapeAtEveryLimitIsAllowed) {
  EXPECT_EQ(problem({{2147483647, 65535, 65535}, {4, 4, 64}, 101376}), "none");
}

TEST(Limits, ImpossibleShapeSaysWhatIsAllowed) {
  EXPECT_EQ(problem({1, 2048}), "2048 threads a block, but this GPU allows 1024");
  EXPECT_EQ(problem({1, {64, 32}}), "2048 threads a block, but this GPU allows 1024");
  EXPECT_EQ(problem({1, {1, 1, 65}}), "65 threads a block along z, but this GPU allows 64");
  EXPECT_EQ(problem({1, 0}), "a block needs at least one thread");
  EXPECT_EQ(problem({{1, 65536}, 1}), "65536 blocks along y, but this GPU allows 65535");
  EXPECT_EQ(problem({1, 1, 101377}), "101377 bytes of shared memory a block, but this GPU allows 101376");
  EXPECT_EQ(problem({.cooperative = true}), "this GPU has no cooperative launch");
}

TEST(Limits, CountThatOverflowsDoesNotWrapToAValidOne) {
  const std::string refused = "a negative or huge number of blocks along x, but this GPU allows 2147483647";
  EXPECT_EQ(problem({(1LL << 32) + 1, 1}), refused);
  EXPECT_EQ(problem({-1, 1}), refused);
}

TEST(Limits, ClustersNeedTheHardwareAndMustDivideTheGrid) {
  Profile hopper = ampere();
  hopper.cluster_launch = true;
  EXPECT_EQ(problem({.grid = 4, .cluster = 2}), "clusters need compute capability 9.0 or later; launch without one");
  EXPECT_EQ(problem({.grid = 4, .cluster = 2}, hopper), "none");
  EXPECT_EQ(problem({.grid = 5, .cluster = 2}, hopper),
            "a grid of 5 blocks along x is no whole number of clusters of 2");
}

TEST(Limits, HardwareQueuesFollowTheEnvironment) {
  EXPECT_EQ(hardware_queues(nullptr), 8);
  EXPECT_EQ(hardware_queues("1"), 1);
  EXPECT_EQ(hardware_queues("64"), 32);
}

TEST(Limits, OverlapDependsOnTheCopyEngines) {
  Profile profile;
  for (const double expected : {9, 5, 4, 4}) {
    EXPECT_EQ(overlapped_time(profile, 2, 4, 3), expected);
    ++profile.copy_engines;
  }
}

}  // namespace
}  // namespace braid::hardware
