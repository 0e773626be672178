#include <algorithm>
#include <braid/reduce.hpp>
#include <numeric>

#include "support/fixtures.hpp"

namespace braid::test {
namespace {

using Reduce = OnBothDevices;
ON_BOTH_DEVICES(Reduce);

TEST_P(Reduce, TakesAnySizeAndAlignmentAndReplays) {
  const Words values = pattern(3'000'010);
  const Buffer<Word> x = buffer_of(values);
  Buffer<unsigned long long> sum{device(), 1};
  Buffer<Word> largest{device(), 1};
  Flow flow{device(), {.mode = Mode::graphs}};
  for (const std::size_t count : {0, 1, 16, 17, 4097, 16'384, 16'385, 3'000'001}) {
    for (const std::size_t first : {0, 1, 3}) {
      sum_and_largest_mix(flow, x.subspan(first, count), 5, sum, largest);
      flow.submit();
      const Span part = Span{values}.subspan(first, count);
      EXPECT_EQ(flow.read(sum), std::accumulate(part.begin(), part.end(), 100ULL)) << count << " at " << first;
      EXPECT_EQ(flow.read(largest), std::accumulate(part.begin(), part.end(), Word{0}, [](Word most, Word value) {
                  return std::max(most, mixed(value, 5));
                }));
    }
  }
  EXPECT_GT(flow.stats().replayed, 0U);
}

TEST(Reduction, ResultThatLooksLikeARunningTotalIsRefused) {
  Flow flow{Device::host()};
  const Buffer<Word> values{flow.device(), 4};
  Buffer<Word> total{flow.device(), 1};
  EXPECT_TRUE(throws<UsageError>([&] { reduce(flow, inout(total), Sum{}, 0, in(values)); }, {"overwritten", "out(x)"}));
}

TEST_P(Reduce, CountsPast32Bits) {
#ifdef BRAID_SANITIZED
  GTEST_SKIP() << "it takes minutes under a sanitizer";
#endif
  constexpr unsigned long long count = (1ULL << 32U) + 6;
  Flow flow{device()};
  EXPECT_EQ(sum_of_indices(flow, count), count / 2 * (count - 1));
}

}  // namespace
}  // namespace braid::test
