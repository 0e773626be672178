// What a flow decides from times, on the host device with a clock that the test drives.
#include "base/core.hpp"
#include "faults/lasting_device.hpp"
#include "flow/api/internal.hpp"
#include "flow/driven_clock.hpp"
#include "support/fixtures.hpp"

namespace braid::test {
namespace {

class TimedDecisions : public testing::Test {
 protected:
  /// Runs batches of `chains` chains of 4 steps, each batch on other elements if it `moves`, and checks the result. The
  /// last chain may be shorter.
  GraphStats run(std::size_t batches, std::size_t chains = 1, bool moves = false, std::size_t last_steps = 4) {
    detail::FlowSettings settings = detail::resolve_settings({}, nullptr);
    settings.policy = {shortcuts, &clock};
    Words expected(batches * chains);
    Buffer<Word> x{Device::host(), expected.size()};
    Device::host().copy(expected, x);
    Flow flow = detail::make_flow(detail::Core::state(Device::host()), settings);
    for (std::size_t batch = 0; batch < batches; ++batch) {
      for (std::size_t step = 0; step < (4 * (chains - 1)) + last_steps; ++step) {
        const std::size_t at = (moves ? batch * chains : 0) + (step / 4);
        stir(flow, x.subspan(at, 1), 1);
        expected[at] = mixed(expected[at], 1);
      }
      flow.wait();
    }
    Words found(x.size());
    Device::host().copy(x, found);
    EXPECT_EQ(found, expected);
    return flow.stats();
  }

  /// Whether batches whose steps take so long keep their graph.
  bool keeps_graph(double step_us, bool moves = false) {
    clock.graphs_us = {4 * step_us};
    const GraphStats stats = run(10, 1, moves);
    EXPECT_EQ(stats.on_streams > 2, stats.why_on_streams.find("long enough") != std::string::npos);
    return stats.on_streams == 2;
  }

  DrivenClock clock;
  detail::Shortcuts shortcuts;
};

TEST_F(TimedDecisions, BatchesThatNeedEachOtherKeepTheirGraphUpToFiveLaunchesAStep) {
  EXPECT_TRUE(keeps_graph(19));
  EXPECT_FALSE(keeps_graph(21));
}

TEST_F(TimedDecisions, ThoseWithACriticalPathKeepItHoweverLongTheirSteps) {
  clock.graphs_us = {5000};
  EXPECT_EQ(run(10, 2, false, 1).on_streams, 2);
  EXPECT_GT(run(10, 2, true, 1).on_streams, 2);
}

TEST_F(TimedDecisions, IndependentBatchesKeepTheirGraphUpToOneLaunchAStep) {
  EXPECT_TRUE(keeps_graph(3.9, true));
  EXPECT_FALSE(keeps_graph(4.1, true));
  EXPECT_NE(run(10, 1, true).why_on_streams.find("overlapping the next batch"), std::string::npos);
}

TEST_F(TimedDecisions, ACallableCountsAsItsLaunchesAndStepsInProgramOrderHaveNoOverlapToLose) {
  const LastingDevice lasting;
  Buffer<Word> x{lasting.device(), 1};
  for (const double launch_us : {19, 21}) {
    clock.graphs_us = {10 * launch_us};
    detail::FlowSettings settings = detail::resolve_settings({}, nullptr);
    settings.policy = {shortcuts.without(detail::Shortcut::body_timing), &clock};
    Flow flow = detail::make_flow(*lasting.state, settings);
    for (int batch = 0; batch < 10; ++batch) {
      flow.on_stream(capturable([&](NativeStream native) {
        for (int i = 0; i < 10; ++i) Stream::borrow(lasting.device(), native).memset(Span{x.data(), 1}, 0);
      }));
      flow.wait();
    }
    EXPECT_EQ(flow.stats().on_streams == 2, launch_us < 20) << flow.stats().why_on_streams;
  }
}

class TimedBodies : public TimedDecisions {
 protected:
  /// Of a body whose calls take so many launches' time, and the first far more.
  GraphStats run_body(int iterations, double launches, Mode mode = Mode::automatic) {
    const LastingDevice lasting;
    Buffer<Word> x{lasting.device(), 1};
    lasting.device().copy(Words{0}, x);
    detail::FlowSettings settings = detail::resolve_settings({mode}, nullptr);
    settings.policy = {shortcuts, &clock};
    clock.launch_us = 0;
    Flow flow = detail::make_flow(*lasting.state, settings);
    Word expected = 0;
    for (int iteration = 0; iteration < iterations; ++iteration) {
      flow.on_stream(capturable([&](NativeStream native) {
        clock.now_us += (iteration == 0 ? 1e6 : launches) * detail::policy::usual_launch_us;
        for (int i = 0; i < 2; ++i) stir(Stream::borrow(lasting.device(), native), {x.data(), 1}, iteration);
      }));
      for (int i = 0; i < 2; ++i) expected = mixed(expected, iteration);
    }
    EXPECT_EQ(flow.read(x), expected);
    return flow.stats();
  }

  static constexpr double build = detail::policy::launches_in_a_build;
};

TEST_F(TimedBodies, AreCapturedOnceAGraphWouldHaveRepaidItsBuilding) {
  const GraphStats short_loop = run_body(11, 1 + (build / 10));
  EXPECT_EQ(short_loop.built, 0);
  EXPECT_NE(short_loop.why_on_streams.find("repay a graph"), std::string::npos) << short_loop.why_on_streams;
  // The first call, ten that earn the graph, and two more occurrences come before it.
  EXPECT_EQ(run_body(20, 1 + (build / 10)).patched, 20 - 14);
  EXPECT_EQ(run_body(20, 1 + build).patched, 20 - 5);
}

TEST_F(TimedBodies, ThatCostNoMoreThanOneLaunchNeverAre) { EXPECT_EQ(run_body(300, 1).built, 0); }

TEST_F(TimedBodies, NeedNotEarnAGraphThatIsAskedForOrWithTheShortcutOff) {
  EXPECT_EQ(run_body(10, 0, Mode::graphs).patched, 9);
  shortcuts = shortcuts.without(detail::Shortcut::body_timing);
  EXPECT_EQ(run_body(10, 0).patched, 7);
}

TEST_F(TimedDecisions, AHostWithSlowerLaunchesKeepsGraphsOfLongerSteps) {
  clock.launch_us = 10;
  EXPECT_TRUE(keeps_graph(49));
  EXPECT_FALSE(keeps_graph(51));
  shortcuts = shortcuts.without(detail::Shortcut::graph_timing);
  EXPECT_TRUE(keeps_graph(1000));
}

TEST_F(TimedDecisions, LaunchesThatWaitForRoomDoNotCountAsTheirCost) {
  clock.launch_us = 5000;
  EXPECT_FALSE(keeps_graph(100));
}

TEST_F(TimedDecisions, ABatchOnStreamsIsTimedAgainLaterAndCanWinItsGraphBack) {
  clock.graphs_us = {1000, 4};
  const GraphStats stats = run(detail::policy::uses_between_timings + 20);
  EXPECT_EQ(stats.on_streams, 2 + detail::policy::uses_between_timings);
  EXPECT_EQ(stats.replayed, 17);
}

TEST_F(TimedDecisions, AGraphWithManyBranchesIsTriedOnceAgainstOneWithFewer) {
  for (const double rival_us : {20, 80}) {
    // The first timing; each one's launch and loop of eight, three times; and a value that nothing may take.
    clock.graphs_us = {40};
    for (int turn = 0; turn < 3; ++turn)
      clock.graphs_us.insert(clock.graphs_us.end(), {40, 8 * 40, rival_us, 8 * rival_us});
    clock.graphs_us.insert(clock.graphs_us.end(), {-1, -1});
    const GraphStats stats = run(100, 12);
    EXPECT_EQ(stats.built, 2);
    EXPECT_EQ(stats.on_streams, 2);
    EXPECT_EQ(clock.graphs_us.size(), 2);
  }
  clock.graphs_us = {40};
  EXPECT_EQ(run(60, 8).built, 1);
  shortcuts = shortcuts.without(detail::Shortcut::branch_trial);
  EXPECT_EQ(run(60, 12).built, 1);
}

TEST_F(TimedDecisions, AGraphWithAShorterBranchIsTriedWithPrioritiesAndThenWithFewerBranches) {
  clock.graphs_us = {20};
  const GraphStats stats = run(100, 2, false, 1);
  EXPECT_EQ(stats.built, 2);
  EXPECT_NE(stats.why_built.find("critical path"), std::string::npos);
  EXPECT_EQ(run(160, 12, false, 1).built, 3);
  shortcuts = shortcuts.without(detail::Shortcut::critical_path);
  EXPECT_EQ(run(60, 2, false, 1).built, 1);
  EXPECT_EQ(run(160, 12, false, 1).built, 2);
}

}  // namespace
}  // namespace braid::test
