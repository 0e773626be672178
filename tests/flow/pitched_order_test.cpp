// Which steps on rectangles and boxes of one array run together.
#include "flow/arena.hpp"

namespace braid::test {
namespace {

using PitchedOrder = OnBothDevices;
ON_BOTH_DEVICES(PitchedOrder);

/// Whether a step that makes the second access runs while one that makes the first is held.
void expect_together(Device device, bool together, const detail::Mention& first, const detail::Mention& second) {
  for (const bool one_batch : {true, false}) {
    Flow flow{device};
    Signal go{device};
    Signal ran{device};
    hold(flow, go, first);
    if (!one_batch) flow.submit();
    raise(flow, ran, second);
    flow.submit();
    EXPECT_TRUE(together ? ran.comes() : ran.stays_down()) << "line " << second.where.line();
    go.raise();
    EXPECT_TRUE(ran.comes());
  }
}

TEST_P(PitchedOrder, BoxesThatTouchButShareNoElementRunTogether) {
  Buffer<Word> x{device(), 16 * 10 * 8};
  const Box all{x, 12, 8, 8, 16, 10};
  const detail::Mention centre = writes(all.subbox(2, 2, 2, 4, 4, 4));
  expect_together(device(), true, centre, writes(all.subbox(6, 0, 0, 6, 8, 8)));
  expect_together(device(), true, centre, writes(all.subbox(0, 1, 0, 12, 1, 8)));
  expect_together(device(), true, centre, writes(all.slice(6)));
  expect_together(device(), true, centre, writes(all.slice(3).subrect(0, 0, 2, 8)));
  // From the end of one of its slices to the start of the next.
  expect_together(device(), true, centre, writes(x.subspan((2 * 160) + (5 * 16) + 6, (7 * 16) - 4)));
  expect_together(device(), true, reads(all), reads(all.subbox(2, 2, 2, 4, 4, 4)));
}

TEST_P(PitchedOrder, OneSharedElementOrdersTwoSteps) {
  Buffer<Word> x{device(), 16 * 10 * 8};
  const Box all{x, 12, 8, 8, 16, 10};
  const Box centre = all.subbox(2, 2, 2, 4, 4, 4);
  expect_together(device(), false, writes(centre), writes(all.subbox(5, 5, 5, 3, 3, 3)));
  expect_together(device(), false, reads(centre), writes(all.subbox(0, 0, 0, 3, 3, 3)));
  expect_together(device(), false, writes(centre), reads(all.slice(3).subrect(5, 0, 4, 3)));
  expect_together(device(), false, writes(centre), reads(x.subspan((2 * 160) + (5 * 16) + 6, (7 * 16) - 3)));
  expect_together(device(), false, writes(x.subspan((5 * 160) + (5 * 16) + 5, 1)), reads(centre));
  // Another pitch over the same memory: only its second row meets the box.
  expect_together(device(), false, writes(centre), reads(Rect{x, 1, 2, (2 * 160) + (2 * 16) + 2}));
}

TEST_P(PitchedOrder, AHaloIsCopiedWhileTheInteriorIsStillBeingUpdated) {
  constexpr Extent size{8, 6, 4};
  Arena x{device(), Kind::device, bytes_for(size), 1};
  Arena y{device(), Kind::device, bytes_for(size), 2};
  const Box face = inset(x, size, 1).subbox(0, 5, 0, 8, 1, 4);
  const Box ghosts = inset(y, size, 1).subbox(0, 0, 0, 8, 1, 4);
  Flow flow{device()};
  Signal go{device()};
  Signal arrived{device()};
  hold(flow, go, writes(inset(x, size, 1).subbox(0, 0, 0, 8, 5, 4)));
  flow.copy(face, ghosts);
  raise(flow, arrived, reads(ghosts));
  flow.submit();
  EXPECT_TRUE(arrived.comes());
  go.raise();
  flow.wait();
  y.expect(ghosts, x.read(face));
  EXPECT_TRUE(y.is_as_expected());
}

}  // namespace
}  // namespace braid::test
