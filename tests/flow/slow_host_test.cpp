// A slow host step delays only its dependants.
#include <array>
#include <atomic>

#include "support/fixtures.hpp"

namespace braid::test {
namespace {

using SlowHostStep = OnBothDevices;
ON_BOTH_DEVICES(SlowHostStep);

void block(Flow& flow, const Signal& go, const detail::Mention& access) {
  flow.host([&go] { EXPECT_TRUE(go.comes()); }, access);
}

TEST_P(SlowHostStep, LeavesOtherKernelsAndCopiesAStreamWhenItsDependantsWaitInAll) {
  for (const int streams : {1, 8}) {
    const Token token;
    PinnedBuffer<Word> source{device(), 20};
    Buffer<Word> x{device(), 21};
    PinnedBuffer<Word> result{device(), 1};
    Signal dependant{device()};
    Signal go{device()};
    Flow flow{device(), {.streams = streams, .copy_streams = 1}};
    // These use up the spare lanes of their own kind.
    for (int i = 0; i < 300; ++i) flow.host([] {});
    flow.wait();
    flow.host([&go] { EXPECT_TRUE(go.comes()); }, writes(token), writes(source));
    for (std::size_t i = 0; i < 20; ++i) {
      raise(flow, dependant, reads(token));
      flow.copy(source.subspan(i, 1), x.subspan(i, 1));
    }
    result[0] = 5;
    flow.copy(result, x.subspan(20, 1));
    stir(flow, x.subspan(20, 1), 1);
    EXPECT_EQ(flow.read(x, 20), mixed(5, 1));
    EXPECT_FALSE(dependant.raised());
    go.raise();
    flow.wait();
    EXPECT_TRUE(dependant.raised());
  }
}

TEST_P(SlowHostStep, HoldsUpNoneOfManyOtherHostSteps) {
  const Token token;
  // A whole word: what lies beside a smaller one could make it look like a pointer, and keep the steps in order.
  std::atomic<std::size_t> ended = 0;
  Signal all_ended{device()};
  Signal go{device()};
  Flow flow{device()};
  block(flow, go, writes(token));
  for (int i = 0; i < 50; ++i) flow.host([] {}, reads(token));
  for (int i = 0; i < 150; ++i) {
    flow.host([&] {
      if (++ended == 150) all_ended.raise();
    });
  }
  flow.submit();
  EXPECT_TRUE(all_ended.comes());
  go.raise();
}

TEST_P(SlowHostStep, ThoseThatWaitForAKernelLeaveOthersAThread) {
  const Token token;
  Signal ran{device()};
  Flow flow{device()};
  Signal go{device()};
  hold(flow, go, writes(token));
  for (int i = 0; i < 40; ++i) flow.host([] {}, reads(token));
  flow.submit();
  flow.host([&] { ran.raise(); });
  flow.submit();
  EXPECT_TRUE(ran.comes());
}

TEST_P(SlowHostStep, MoreOfThemThanThereAreLanesStillAllRun) {
  std::atomic<int> ended = 0;
  Flow flow{device()};
  for (int i = 0; i < 1000; ++i) flow.host([&] { ++ended; });
  flow.wait();
  EXPECT_EQ(ended, 1000);
}

TEST_P(SlowHostStep, OfAnEarlierBatchDoesNotHoldUpTheRestOfAGraph) {
  const Token needed;
  const Token other;
  Signal unused{device()};
  Signal also_unused{device()};
  Signal ran{device()};
  Signal go{device()};
  Flow flow{device()};
  const auto batch = [&](Signal& independent) {
    raise(flow, unused, reads(needed));
    raise(flow, independent, writes(other));
    flow.submit();
  };
  for (int i = 0; i < 5; ++i) batch(also_unused);
  ASSERT_GT(flow.stats().replayed, 0);
  block(flow, go, writes(needed));
  flow.submit();
  batch(ran);
  EXPECT_TRUE(ran.comes());
  EXPECT_NE(flow.stats().why_on_streams.find("host step"), std::string::npos);
  go.raise();
}

TEST_P(SlowHostStep, InARepeatingBatchHoldsUpOnlyItsOwnGraph) {
  const std::array<Token, 3> tokens;
  Signal unused{device()};
  Signal second_unused{device()};
  Signal third_unused{device()};
  Signal open{device()};
  Signal after_quick{device()};
  Signal unrelated{device()};
  Signal go{device()};
  open.raise();
  Flow flow{device()};
  const auto batch = [&](const Signal& gate, Signal& second, Signal& third) {
    block(flow, gate, writes(tokens[0]));
    block(flow, open, writes(tokens[1]));
    for (int i = 0; i < 2; ++i) {
      raise(flow, unused, writes(tokens[0]));
      raise(flow, second, writes(tokens[1]));
      raise(flow, third, writes(tokens[2]));
    }
    flow.submit();
  };
  for (int i = 0; i < 5; ++i) batch(open, second_unused, third_unused);
  flow.wait();
  const std::uint64_t replayed = flow.stats().replayed;
  batch(go, second_unused, third_unused);
  batch(open, after_quick, unrelated);
  EXPECT_TRUE(after_quick.comes());
  EXPECT_TRUE(unrelated.comes());
  go.raise();
  flow.wait();
  EXPECT_EQ(flow.stats().replayed, replayed + 2) << flow.stats().why_on_streams;
}

}  // namespace
}  // namespace braid::test
