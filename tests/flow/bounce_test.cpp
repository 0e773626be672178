// Short copies of ordinary memory in a batch that `wait` submits.
#include "support/fixtures.hpp"

namespace braid::test {
namespace {

using ShortCopies = OnBothDevices;
ON_BOTH_DEVICES(ShortCopies);

Words stirred(Words values, Word salt) {
  for (Word& value : values) value = mixed(value, salt);
  return values;
}

TEST_P(ShortCopies, JoinTheGraphAndCarryEachBatchsValues) {
  Buffer<Word> x{device(), 1001};
  Words result(x.size());
  Flow flow{device()};
  for (Word round = 0; round < 20; ++round) {
    const Words source = pattern(x.size(), round);
    flow.copy(source, x);
    stir(flow, x, 1);
    flow.copy(x, result);
    flow.wait();
    ASSERT_EQ(result, stirred(source, 1)) << round;
  }
  EXPECT_GT(flow.stats().replayed, 0U);
  EXPECT_EQ(device().memory_use().pinned_bytes, 0U);
}

TEST_P(ShortCopies, ThatPassThroughOrdinaryMemoryKeepTheirOrder) {
  Words values = pattern(100'000);
  const Words expected = stirred(stirred(values, 1), 2);
  Buffer<Word> x{device(), values.size()};
  Buffer<Word> y{device(), values.size()};
  Flow flow{device()};
  for (const bool submit_between : {false, true}) {
    values = pattern(values.size());
    flow.copy(values, x);
    stir(flow, x, 1);
    flow.copy(x, values);
    if (submit_between) flow.submit();
    flow.copy(values, y);
    stir(flow, y, 2);
    flow.copy(y, values);
    flow.wait();
    EXPECT_TRUE(values == expected) << submit_between;
  }
}

TEST_P(ShortCopies, OfRectanglesLeaveTheGaps) {
  Words grid = pattern(60);
  Words expected = grid;
  for (std::size_t i = 0; i < grid.size(); ++i) expected[i] = i % 10 < 3 ? mixed(grid[i], 1) : grid[i];
  Buffer<Word> x{device(), 18};
  Flow flow{device()};
  flow.copy(Rect{grid, 3, 6, 10}, x);
  stir(flow, x, 1);
  flow.copy(x, Rect{grid, 3, 6, 10});
  flow.wait();
  EXPECT_EQ(grid, expected);
}

}  // namespace
}  // namespace braid::test
