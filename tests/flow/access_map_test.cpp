// Regions and their history, against a count of single bytes.
#include "flow/access_map.hpp"

#include <gtest/gtest.h>

#include <bitset>
#include <random>
#include <set>

namespace braid::detail {
namespace {

constexpr std::size_t arena_bytes = 1024;
using Bytes = std::bitset<arena_bytes>;

std::byte* arena() {
  static std::vector<std::byte> memory(std::size_t{1} << 20U);
  return memory.data();
}

/// Pitches come from a few values, so that equal ones are common.
Region random_region(std::mt19937_64& random) {
  const std::size_t pitch = 4 * (1 + (random() % 3));
  const std::size_t slice_rows = 3 * (1 + (random() % 2));
  std::byte* data = arena() + (random() % 200);
  if (random() % 4 == 0) return linear_region(data, random() % 150);
  return {data,    1 + (random() % pitch), 1 + (random() % slice_rows), pitch,
          nullptr, 1 + (random() % 4),     slice_rows * pitch};
}

Bytes bytes_of(const Region& region) {
  Bytes bytes;
  for (std::size_t slice = 0; slice < region.slices; ++slice) {
    for (std::size_t row = 0; row < region.rows; ++row) {
      const std::size_t start =
          static_cast<std::size_t>(region.data - arena()) + (slice * region.slice_pitch) + (row * region.pitch);
      for (std::size_t i = 0; i < region.row_bytes; ++i) bytes.set(start + i);
    }
  }
  return bytes;
}

TEST(Regions, ShareExactlyTheBytesThatBothHave) {
  std::mt19937_64 random{1};
  for (int pair = 0; pair < 20'000; ++pair) {
    const Region a = random_region(random);
    const Region b = random_region(random);
    const std::size_t expected = (bytes_of(a) & bytes_of(b)).count();
    ASSERT_EQ(shared_bytes(a, b), expected) << pair;
    ASSERT_EQ(overlap(a, b), expected != 0) << pair;
    ASSERT_EQ(bytes_of(flattened(a)), bytes_of(a)) << pair;
  }
}

TEST(Regions, KnowTheirNextByte) {
  std::mt19937_64 random{2};
  for (int each = 0; each < 300; ++each) {
    const Region region = random_region(random);
    if (is_empty(region)) continue;
    const Bytes bytes = bytes_of(region);
    const auto base = reinterpret_cast<std::uintptr_t>(arena());
    std::uintptr_t next = end_of(region);
    for (std::size_t at = arena_bytes; at-- > 0;) {
      if (bytes[at]) next = base + at;
      ASSERT_EQ(first_byte_from(region, base + at), next) << each;
    }
  }
}

TEST(AccessMap, NamesOnlyTrueConflictsAndMissesNone) {
  constexpr std::uint32_t steps = 150;
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937_64 random{seed};
    AccessMap map{AccessMap::Detail::every_use};
    std::vector<std::pair<Bytes, bool>> earlier;
    std::vector<std::bitset<steps>> follows;
    for (std::uint32_t step = 0; step < steps; ++step) {
      const Region region = random_region(random);
      const Bytes bytes = bytes_of(region);
      const bool writes = random() % 3 == 0;
      const auto conflicts = [&](std::uint32_t other) {
        return (writes || earlier[other].second) && (bytes & earlier[other].first).any();
      };
      std::bitset<steps> followed;
      map.for_each_conflict(region, writes, [&](const Use& use, std::size_t shared) {
        EXPECT_TRUE(conflicts(use.step));
        EXPECT_LE(shared, (bytes & earlier[use.step].first).count());
        followed |= follows[use.step];
        followed.set(use.step);
      });
      for (std::uint32_t other = 0; other < step; ++other) ASSERT_TRUE(!conflicts(other) || followed[other]) << seed;
      map.add(region, {0, step, 0, writes});
      earlier.emplace_back(bytes, writes);
      follows.push_back(followed);
    }
  }
}

TEST(AccessMap, KeepsAViewWholeWhateverItsRows) {
  AccessMap map{AccessMap::Detail::last_in_lane};
  for (std::uint64_t step = 1; step <= 10; ++step)
    map.add({arena(), 8, 200, 16, nullptr, 200, 4096}, {step, 0, 0, true});
  EXPECT_EQ(map.size(), 1);
}

TEST(AccessMap, AReadOfVeryManyViewsTakesOverTheirUses) {
  AccessMap map{AccessMap::Detail::last_in_lane};
  for (std::size_t tile = 0; tile < 5000; ++tile)
    map.add({arena() + (tile * 32), 8, 2, 16}, {tile + 1, 0, static_cast<std::uint16_t>(tile % 2), true});
  map.add(linear_region(arena(), std::size_t{5000} * 32), {1, 0, 2, false});
  EXPECT_EQ(map.size(), 1);
  std::set<std::uint64_t> followed;
  map.for_each_conflict(linear_region(arena(), 1), false,
                        [&](const Use& use, std::size_t /*bytes*/) { followed.insert(use.position); });
  EXPECT_EQ(followed, (std::set<std::uint64_t>{4999, 5000}));
}

}  // namespace
}  // namespace braid::detail
