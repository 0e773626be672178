// A graph with many branches, and its trial against one with fewer.
#include <algorithm>
#include <bit>
#include <random>
#include <string>
#include <utility>

#include "base/core.hpp"
#include "flow/driven_clock.hpp"
#include "flow/graph/branch_trial.hpp"
#include "flow/graph/rivals.hpp"
#include "memory/region.hpp"
#include "support/fixtures.hpp"

namespace braid::test {
namespace {

using namespace detail;

/// Its launches end when the test says so.
struct FakeGraph final : Counted {
  explicit FakeGraph(double us) : launch_us(us) {}

  FakeGraph& timer() { return *this; }
  void ask(PolicyClock& /*clock*/, unsigned count, unsigned in_loop) {
    asked = count;
    loop = in_loop;
  }
  [[nodiscard]] bool is_asked() const { return asked != 0; }
  [[nodiscard]] bool is_in_loop() const { return in_sample != 0; }
  std::optional<LaunchSample> take() {
    if (!ended || timed.empty()) return std::nullopt;
    const LaunchSample oldest = timed.front();
    timed.erase(timed.begin());
    return oldest;
  }
  void launch() {
    ++launches;
    if (!can_be_timed || asked == 0 || in_sample++ < loop) return;
    in_sample = 0;
    --asked;
    timed.push_back({{launch_us, host_us}});
    if (loop != 0) timed.back().in_loop = {period_us, host_us};
  }

  double launch_us;
  double host_us = 0;
  /// From one launch to the next.
  double period_us = 1e6;
  bool can_be_timed = true;
  bool ended = true;
  unsigned asked = 0;
  unsigned loop = 0;
  unsigned in_sample = 0;
  std::vector<LaunchSample> timed;
  int launches = 0;
};

struct Trial {
  /// The winner within so many launches, or null.
  FakeGraph* run(int launches = 1000) {
    for (; launches > 0 && !trial.winner(); --launches) trial.next()->launch();
    return trial.winner().get();
  }

  double rival_us = 0;
  /// What the trial is told of the incumbent.
  double expected_us = 1000;
  Ref<FakeGraph> incumbent = make_ref<FakeGraph>(100);
  Ref<FakeGraph> rival = make_ref<FakeGraph>(rival_us);
  BranchTrial<FakeGraph> trial{incumbent, rival, real_clock(), policy::usual_launch_us, expected_us};
};

TEST(BranchTrial, OnlyAClearlyQuickerRivalWins) {
  for (const double rival_us : {50, 99, 100, 200}) {
    Trial trial{rival_us};
    EXPECT_EQ(trial.run(), (rival_us == 50 ? trial.rival : trial.incumbent).get()) << rival_us;
  }
}

TEST(BranchTrial, TheHostsTimeCountsToo) {
  Trial trial{102};
  trial.incumbent->host_us = 24;
  trial.rival->host_us = 11;
  EXPECT_EQ(trial.run(), trial.rival.get());
}

TEST(BranchTrial, ALongWaitInALaunchDoesNotLetAMuchSlowerRivalWin) {
  Trial trial{130};
  trial.incumbent->host_us = 1'000;
  EXPECT_EQ(trial.run(), trial.incumbent.get());
}

TEST(BranchTrial, RivalWinsThoughItsFirstLaunchIsSlow) {
  Trial trial{500};
  while (trial.rival->launches < 2) trial.trial.next()->launch();
  trial.rival->launch_us = 50;
  EXPECT_EQ(trial.run(), trial.rival.get());
}

TEST(BranchTrial, RivalGetsOnlyItsTimedLaunchesWhileTimesAreOutstanding) {
  Trial trial{50};
  trial.incumbent->ended = trial.rival->ended = false;
  EXPECT_EQ(trial.run(), nullptr);
  EXPECT_EQ(trial.rival->launches, 3);
  trial.incumbent->ended = trial.rival->ended = true;
  EXPECT_EQ(trial.run(1), trial.rival.get());
}

TEST(BranchTrial, RivalThatCannotBeTimedLoses) {
  for (const double expected_us : {25, 1000}) {
    Trial trial{50, expected_us};
    trial.rival->can_be_timed = false;
    EXPECT_EQ(trial.run(), trial.incumbent.get());
  }
}

TEST(BranchTrial, ShortGraphsAreJudgedByTheirLoops) {
  for (const auto& [rival_us, period_us] : {std::pair{105, 70}, {90, 85}}) {
    Trial trial{static_cast<double>(rival_us), 25};
    trial.incumbent->period_us = 80;
    trial.rival->period_us = period_us;
    EXPECT_EQ(trial.run(), (period_us < 80 ? trial.rival : trial.incumbent).get());
  }
}

TEST(BranchTrial, AQuickFirstLoopDecidesNothing) {
  Trial trial{100, 25};
  trial.rival->period_us = 25;
  trial.incumbent->period_us = 23;
  while (trial.rival->launches == 0) trial.trial.next()->launch();
  trial.incumbent->period_us = 29;
  EXPECT_EQ(trial.run(), trial.rival.get());
}

TEST(BranchTrial, ALoopIsNoQuickerThanItsCalls) {
  Trial trial{100, 25};
  trial.incumbent->period_us = 20;
  trial.incumbent->host_us = 30;
  trial.rival->period_us = 25;
  EXPECT_EQ(trial.run(), trial.rival.get());
}

TEST(BranchTrial, ALoopWithOtherWorkInItLeavesTheChoiceToSingleLaunches) {
  Trial trial{150, 25};
  trial.incumbent->period_us = 9'000;
  trial.rival->period_us = 5'000;
  EXPECT_EQ(trial.run(), trial.incumbent.get());
}

TEST(BranchTrial, ASamplesLaunchesFollowOneAnother) {
  Trial trial{50, 25};
  std::string order;
  while (!trial.trial.winner()) {
    FakeGraph& graph = *trial.trial.next();
    graph.launch();
    order += &graph == trial.rival.get() ? 'r' : 'i';
  }
  const std::string turn = std::string(9, 'i') + std::string(9, 'r');
  EXPECT_EQ(order, turn + turn + turn + "i");
}

TEST(LaunchTimer, GivesTheMeanOfALoopOnceItsLastLaunchIsMade) {
  DrivenClock clock;
  clock.launch_us = 2;
  clock.graphs_us = {12};
  const Stream stream{Device::host()};
  LaunchTimer timer;
  const auto launch = [&] {
    timer.time(Core::state(stream.device()), stream.native(), [] {});
    stream.synchronize();
    return timer.take();
  };
  // A request that is cut short holds up no later one.
  timer.ask(clock, 1, 5);
  EXPECT_FALSE(launch());
  timer.ask(clock, 1, 3);
  for (int made = 0; made < 3; ++made) EXPECT_FALSE(launch());
  const LaunchSample sample = launch().value_or(LaunchSample{});
  EXPECT_FALSE(timer.is_asked());
  EXPECT_EQ(sample.single.device_us, 12);
  EXPECT_EQ(sample.in_loop.value_or(LaunchTime{}).device_us, 4);
  EXPECT_EQ(sample.in_loop.value_or(LaunchTime{}).host_us, 2);
}

TEST(BranchTrial, EndsIfTheIncumbentCannotBeTimed) {
  Trial trial{50};
  trial.incumbent->can_be_timed = false;
  EXPECT_EQ(trial.run(), trial.incumbent.get());
}

/// A batch of up to 32 steps on single bytes, with sets of steps as bits.
class Narrowing : public testing::Test {
 protected:
  void add(std::size_t read, std::size_t written) {
    const std::array accesses{Declared{linear_region(&bytes_.at(read), 1), AccessMode::read},
                              Declared{linear_region(&bytes_.at(written), 1), AccessMode::write}};
    std::uint32_t conflicts = 0;
    for (const std::uint32_t step : steps_) {
      const auto [its_read, its_written] = uses_[step];
      if (its_written == read || its_written == written || its_read == written) conflicts |= 1U << step;
    }
    conflicts_.push_back(conflicts);
    uses_.emplace_back(read, written);
    steps_.push_back(static_cast<std::uint32_t>(steps_.size()));
    batch_.add({.op = {.accesses = accesses.data(), .access_count = accesses.size()}});
  }
  void clear() {
    batch_.clear();
    steps_.clear();
    uses_.clear();
    conflicts_.clear();
  }

  [[nodiscard]] const Batch& batch() const { return batch_; }
  [[nodiscard]] Part whole() const { return partition(batch_, std::vector<bool>(steps_.size()), {}, 1).front(); }
  [[nodiscard]] std::optional<Part> narrow(std::size_t branches) const { return narrowed(batch_, whole(), branches); }
  [[nodiscard]] std::uint32_t conflicts_of(std::size_t step) const { return conflicts_[step]; }

  static std::vector<std::uint32_t> ancestors_in(const Part& part) {
    std::vector<std::uint32_t> ancestors(part.steps.size());
    for (std::size_t step = 0; step < ancestors.size(); ++step) {
      for (const std::uint32_t earlier : part.after[step]) ancestors[step] |= ancestors[earlier] | (1U << earlier);
    }
    return ancestors;
  }
  /// The most of these steps of which none follows another.
  static int width_of(const std::vector<std::uint32_t>& ancestors, std::uint32_t steps) {
    if (steps == 0) return 0;
    const int last = 31 - std::countl_zero(steps);
    const std::uint32_t rest = steps & ~(1U << last);
    return std::max(width_of(ancestors, rest), 1 + width_of(ancestors, rest & ~ancestors[last]));
  }

 private:
  std::array<std::byte, 32> bytes_{};
  Batch batch_;
  std::vector<std::uint32_t> steps_;
  std::vector<std::pair<std::size_t, std::size_t>> uses_;
  std::vector<std::uint32_t> conflicts_;
};

TEST_F(Narrowing, KeepsEveryDependencyAndLeavesOnlySoManyStepsUnordered) {
  constexpr std::size_t steps = 20;
  std::mt19937 random{1};
  int narrowings = 0;
  for (int round = 0; round < 300; ++round, clear()) {
    for (std::size_t step = 0; step < steps; ++step) {
      const std::size_t read = random() % 32;
      add(read, random() % 32);
    }
    const int branches = 1 + (round % 6);
    const std::optional<Part> part = narrow(branches);
    if (!part) continue;
    ++narrowings;
    const std::vector<std::uint32_t> ancestors = ancestors_in(*part);
    for (std::size_t step = 0; step < steps; ++step) ASSERT_EQ(conflicts_of(step) & ~ancestors[step], 0U) << round;
    ASSERT_LE(width_of(ancestors, (1U << steps) - 1), branches) << round;
  }
  EXPECT_GT(narrowings, 200);
}

TEST_F(Narrowing, GivesNothingForFewEnoughChains) {
  for (std::size_t step = 0; step < 12; ++step) add(31, step % 4);
  EXPECT_FALSE(narrow(4));
  EXPECT_TRUE(narrow(3));
}

TEST_F(Narrowing, PutsStepsWithTheSameFollowerInOneBranch) {
  // The last step follows the two before it, and the first has waited longest.
  for (const auto& [read, written] : {std::pair{31, 0}, {31, 1}, {31, 2}, {1, 2}}) add(read, written);
  EXPECT_EQ(ancestors_in(narrow(2).value_or(whole())), (std::vector<std::uint32_t>{0, 0, 0b10, 0b110}));
}

TEST_F(Narrowing, JoinsEarlierStepsWithTheSameFollowerToMakeRoom) {
  for (const auto& [read, written] : {std::pair{31, 0}, {31, 1}, {31, 2}, {0, 1}}) add(read, written);
  EXPECT_EQ(ancestors_in(narrow(2).value_or(whole())), (std::vector<std::uint32_t>{0, 0b1, 0, 0b11}));
}

TEST_F(Narrowing, KeepsAStepInTheBranchOfItsPredecessor) {
  // The last two both follow the first.
  for (const auto& [read, written] : {std::pair{31, 0}, {31, 1}, {0, 2}, {1, 3}, {0, 4}}) add(read, written);
  EXPECT_EQ(ancestors_in(narrow(2).value_or(whole())), (std::vector<std::uint32_t>{0, 0, 0b1, 0b10, 0b101}));
}

TEST_F(Narrowing, ToOneBranchMakesAPathOfAllTheSteps) {
  for (std::size_t step = 0; step < 12; ++step) add(31, step % 4);
  EXPECT_EQ(longest_path(whole()), 3U);
  EXPECT_EQ(longest_path(narrow(1).value_or(whole())), 12U);
}

using Branches = OnBothDevices;
ON_BOTH_DEVICES(Branches);

TEST_P(Branches, ManyShortChainsGiveRightResultsBeforeDuringAndAfterTheTrial) {
  Words expected = pattern(24);
  Buffer<Word> x = buffer_of(expected);
  Flow flow{device()};
  for (Word round = 0; round < 300; ++round) {
    for (std::size_t chain = 0; chain < expected.size(); ++chain) {
      for (const Word salt : {Word{1}, round / 3, static_cast<Word>(chain)}) {
        stir(flow, x.subspan(chain, 1), salt);
        expected[chain] = mixed(expected[chain], salt);
      }
    }
    flow.submit();
    if (round % 4 != 0) flow.wait();
  }
  flow.wait();
  EXPECT_EQ(contents(x), expected);
  EXPECT_GT(flow.stats().patched, 0U);
}

TEST_P(Branches, FixedBatchThatIsNearlyAChainIsTriedAsOne) {
  Words expected = pattern(2);
  Buffer<Word> x = buffer_of(expected);
  Flow flow{device()};
  const FixedBatch steps = flow.keep([&] {
    for (Word step = 0; step < 50; ++step) stir(flow, x.subspan(step % 10 == 0 ? 1 : 0, 1), step);
  });
  for (int round = 0; round < 120; ++round) {
    flow.replay(steps).wait();
    for (Word step = 0; step < 50; ++step) {
      Word& value = expected[step % 10 == 0 ? 1 : 0];
      value = mixed(value, step);
    }
  }
  EXPECT_EQ(contents(x), expected);
  // It is tried with priorities first. Steps that take too long, as on a busy GPU, go to streams instead.
  if (flow.stats().on_streams == 0) {
    EXPECT_EQ(flow.stats().built, device().is_gpu() ? 3U : 1U);
  }
}

TEST_F(Narrowing, TheLongestPathsGetPriorityAndKeepItWithFewerBranches) {
  // A stencil's step, twice: the interior, a face, and the halo that is copied from the face.
  for (const auto& [read, written] : {std::pair{0, 1}, {0, 2}, {2, 3}, {1, 4}, {3, 5}, {5, 6}}) add(read, written);
  const Part ranked = with_critical_path(whole()).value_or(Part{});
  EXPECT_EQ(ranked.urgent, (std::vector{false, true, true, false, true, true}));
  EXPECT_EQ(ranked.after, whole().after);
  EXPECT_EQ(narrowed(batch(), ranked, 1).value_or(Part{}).urgent, ranked.urgent);
}

TEST_F(Narrowing, ChainsOfOneLengthGetNoPriorities) {
  for (const std::size_t chain : {0, 1, 0, 1}) add(chain, chain);
  EXPECT_FALSE(with_critical_path(whole()));
}

}  // namespace
}  // namespace braid::test
