#include "tool/run/payoff.hpp"

#include "tool/run/fixture.hpp"

namespace braid::test {
namespace {

using namespace std::chrono_literals;

class QueuesPayoff : public testing::Test {
 protected:
  using Clock = shim::Payoff::Clock;

  void SetUp() override {
    // One blocked, and that says nothing of the others.
    for (const Clock::duration took : {3us, 50000us, 3us}) payoff.note_sample(took);
  }

  /// Repeats ten calls, which take 3 µs each when direct, and a wait. Gives the time for what plainly takes `plain`.
  Clock::duration run(Clock::duration plain, Clock::duration wait_for_queue) {
    const Clock::time_point start = now;
    for (Clock::duration done{}; done < plain; done += 30us) {
      if (payoff.is_resting([&] { return now; })) {
        now += 30us;
      } else {
        for (int i = 0; i < 10; ++i) payoff.note_queued(fit_in_graph);
        payoff.note_wait(now, now + wait_for_queue);
        now += wait_for_queue;
      }
    }
    return now - start;
  }

  /// Repeats those calls, each time with a loss of 10 µs, and gives the loss by the time that the queue rests.
  Clock::duration loss_until_rest() {
    Clock::duration loss{};
    for (; !payoff.is_resting([&] { return now; }); loss += 10us) run(30us, 40us);
    return loss;
  }

  shim::Payoff payoff;
  Clock::time_point now;
  bool fit_in_graph = false;
};

TEST_F(QueuesPayoff, KeepsAQueueThatWinsThroughAHiccup) {
  run(300ms, 10us);
  run(30us, 50ms);
  EXPECT_EQ(run(300ms, 10us), 100ms);
}

TEST_F(QueuesPayoff, BoundsTheLossOfAQueueThatLoses) {
  for (const bool fits : {false, true}) {
    fit_in_graph = fits;
    for (const Clock::duration wait : {40us, 4000us}) EXPECT_LT(run(3s, wait), 3s * 1.01);
  }
}

TEST_F(QueuesPayoff, LosesLittleInAShortProgramThatNoGraphCouldHelp) { EXPECT_LT(run(75ms, 55us), 75ms * 1.01); }

TEST_F(QueuesPayoff, BearsMoreLossWhileItsKernelsCouldMakeAGraph) {
  fit_in_graph = true;
  EXPECT_GT(loss_until_rest(), shim::policy::max_allowed_loss);
  now += shim::policy::max_period;
  fit_in_graph = false;
  EXPECT_LT(loss_until_rest(), 2 * shim::policy::min_allowed_loss);
}

TEST_F(QueuesPayoff, BearsAsMuchAfterAHiccupAmongThoseKernels) {
  fit_in_graph = true;
  run(2s, 30us);
  run(30us, 11ms);
  EXPECT_GT(loss_until_rest(), shim::policy::max_allowed_loss);
}

TEST_F(QueuesPayoff, SeesNoGraphInKernelsThatAWaitOrOtherWorkParts) {
  for (int run = 0; run < 2; ++run) {
    for (std::size_t i = 1; i < 2 * shim::policy::min_chain; ++i) payoff.note_queued(i != shim::policy::min_chain);
    payoff.note_handback([&] { return now; });
  }
  EXPECT_LT(loss_until_rest(), 2 * shim::policy::min_allowed_loss);
}

TEST_F(QueuesPayoff, BearsTheFirstLaunchesOfManyKernelsButNotOfEndlessOnes) {
  const auto rests_after_new_kernels = [&](int count) {
    for (int kernel = 0; kernel < count; ++kernel) {
      payoff.note_new_kernel();
      run(30us, 60us);
    }
    return payoff.is_resting([&] { return now; });
  };
  EXPECT_FALSE(rests_after_new_kernels(200));
  EXPECT_TRUE(rests_after_new_kernels(200));
}

TEST_F(QueuesPayoff, DoesNotRestForALossThatIsSmallBesideTheTimeThatPasses) {
  for (int round = 0; round < 1000; ++round) {
    run(30us, 40us);
    ASSERT_FALSE(payoff.is_resting([&] { return now; })) << round;
    now += 2ms;
  }
}

TEST_F(QueuesPayoff, RestsAQueueThatSavesLessThanItsHandbacksCost) {
  const auto clock = [&] { return now; };
  const auto rests_after_runs_of = [&](int calls) {
    for (int run = 0; run < 50'000; ++run) {
      for (int call = 0; call < calls; ++call) payoff.note_queued(false);
      // Only the first follows queued work.
      for (int wait = 0; wait < 2; ++wait) payoff.note_handback(clock);
    }
    return payoff.is_resting(clock);
  };
  EXPECT_FALSE(rests_after_runs_of(4));
  EXPECT_TRUE(rests_after_runs_of(2));
}

TEST_F(QueuesPayoff, DoesNotLetOldGainsHideALoss) {
  run(3s, 1us);
  EXPECT_LT(run(600ms, 4ms), 600ms + (1.1 * shim::policy::max_balance));
}

TEST_F(QueuesPayoff, TriesAgainAfterRestsThatGrowUntilItWins) {
  const auto rest = [&] {
    Clock::time_point start;
    while (!payoff.is_resting([&] { return now; })) {
      start = now;
      run(30us, 500ms);
    }
    while (payoff.is_resting([&] { return now; })) now += 500ms;
    return now - start;
  };
  for (const std::chrono::seconds expected : {1s, 2s, 4s, 8s, 16s, 32s, 64s, 64s}) EXPECT_EQ(rest(), expected);
  run(300ms, 1us);
  now += 1s;
  EXPECT_EQ(rest(), 1s);
}

class TimedQueueing : public Shimmed {
 protected:
  void SetUp() override {
    setenv(shim::without_variable, "", 1);
    Shimmed::SetUp();
  }

  /// It lasts most of a second.
  void begin_rest() {
    hold_queue();
    release_soon(3 * shim::policy::max_balance);
    api.must("cuStreamSynchronize", stream);
  }
};

TEST_F(TimedQueueing, RestsOnceItHasKeptTheProgramWaitingAndSaysSo) {
  expect_summary("queueing did not pay", [&] {
    begin_rest();
    const std::size_t before = controls.calls_by_braid("cuLaunchKernel");
    // However many it took for braid's thread to start, these are most.
    stir_often(static_cast<int>(controls.calls("cuLaunchKernel")) + 200);
    EXPECT_EQ(value(), expected);
    EXPECT_EQ(controls.calls_by_braid("cuLaunchKernel"), before);
  });
}

TEST_F(TimedQueueing, ExaminesFewCallsInARestAndQueuesAgainAfterIt) {
  begin_rest();
  const cu::Address copied = api.make("cuMemAlloc", sizeof(unsigned));
  // braid asks for the context of each call that it examines.
  const std::size_t before = controls.calls("cuCtxGetCurrent");
  for (int round = 0; round < 50; ++round) {
    stir_often(2 * shim::policy::min_run);
    api.must("cuMemcpyAsync", copied, memory, sizeof(unsigned), stream);
    api.must("cuStreamSynchronize", stream);
  }
  EXPECT_LT(controls.calls("cuCtxGetCurrent") - before, 10);
  EXPECT_EQ(api.read(copied, 1, stream)[0], expected);

  // The waits in between must not put off the look at the clock.
  for (const std::size_t queued = controls.calls_by_braid("cuLaunchKernel");
       controls.calls_by_braid("cuLaunchKernel") == queued;) {
    stir_often(2 * shim::policy::min_run);
    ASSERT_EQ(api.read(memory, 1, stream)[0], expected);
  }
}

TEST_F(TimedQueueing, EndsARestInWhichAllWorkIsCopies) {
  begin_rest();
  while (controls.calls_by_braid("cuMemcpyAsync") == 0)
    api.must("cuMemcpyAsync", memory + sizeof(unsigned), memory, sizeof(unsigned), stream);
  EXPECT_EQ(api.read(memory, 2, stream)[1], expected);
}

TEST_F(TimedQueueing, StillStagesALongCopyInARest) {
  const std::vector<char> source(shim::policy::bytes_before_pinning);
  const cu::Address on_device = api.make("cuMemAlloc", source.size());
  begin_rest();
  api.must("cuMemcpyAsync", on_device, source.data(), source.size(), stream);
  EXPECT_NE(controls.calls("cuMemHostRegister_v2"), 0);
}

TEST_F(TimedQueueing, LearnsAndStartsNothingInAShortProgramAndSaysSo) {
  expect_summary("queued 0 of.*would not repay", [&] {
    stir_often(shim::policy::work_before_queueing);
    EXPECT_EQ(controls.calls("cuFuncGetParamInfo"), 0);
    EXPECT_EQ(controls.calls_by_braid("cuThreadExchangeStreamCaptureMode"), 0);
  });
}

TEST_F(TimedQueueing, LearnsNoKernelWhereAWaitFollowsEveryFewLaunches) {
  for (std::size_t round = 0; round < shim::policy::work_before_queueing; ++round) {
    stir_often(2);
    api.must("cuStreamSynchronize", stream);
  }
  EXPECT_EQ(controls.calls("cuFuncGetParamInfo"), 0);
}

TEST_F(TimedQueueing, BuildsNoGraphForItsFirstBacklog) {
  hold_queue();
  stir_often(200);
  controls.hold(false);
  EXPECT_EQ(api.read(memory, 1, stream)[0], expected);
  EXPECT_GE(controls.calls_by_braid("cuLaunchKernel"), 200);
  EXPECT_EQ(controls.calls("cuGraphCreate"), 0);
}

TEST_F(TimedQueueing, PinsOnlyForACopyThatRepaysItAndThenStagesAll) {
  constexpr std::size_t least = shim::policy::min_staged_bytes;
  constexpr std::size_t enough = shim::policy::bytes_before_pinning;
  const std::vector<char> source(enough);
  const cu::Address on_device = api.make("cuMemAlloc", enough);
  for (std::size_t copied = 0; copied < enough; copied += least)
    api.must("cuMemcpyHtoD", on_device, source.data(), least);
  EXPECT_EQ(controls.calls("cuMemHostRegister_v2"), 0);
  for (const std::size_t bytes : {enough, least}) api.must("cuMemcpyHtoD", on_device, source.data(), bytes);
  EXPECT_EQ(controls.calls("cuMemcpyHtoD_v2"), enough / least);
}

TEST(StagingsPayoff, LetsManySmallCopiesRepayPinning) {
  EXPECT_FALSE(shim::repays_pinning(std::size_t{3} << 30U, 16 << 20));
  EXPECT_TRUE(shim::repays_pinning(std::size_t{4} << 30U, 16 << 20));
}

}  // namespace
}  // namespace braid::test
