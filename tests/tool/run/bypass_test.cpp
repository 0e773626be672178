// A program that waits after every few launches, and what it may do next.
#include <vector>

#include "tool/run/fixture.hpp"
#include "tool/run/settings.hpp"

namespace braid::test {
namespace {

class Bypassing : public Shimmed {
 protected:
  void wait_often(unsigned rounds = shim::policy::short_runs_before_bypass + 1) {
    for (unsigned round = 0; round < rounds; ++round) {
      stir_often(3);
      api.must("cuStreamSynchronize", stream);
    }
  }
  /// braid asks for the context of each launch that it examines.
  bool examines_launches() {
    const std::size_t before = controls.calls("cuCtxGetCurrent");
    wait_often(10);
    return controls.calls("cuCtxGetCurrent") != before;
  }
};

using NotBypassing = ShimmedWithout<shim::Mechanism::bypass, Bypassing>;

TEST_F(Bypassing, BeginsAfterManyShortRunsAndEndsWithALongOne) {
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(examines_launches());
    wait_often();
    EXPECT_FALSE(examines_launches());
    hold_queue();
    release_soon();
    EXPECT_EQ(api.read(memory, 1, stream)[0], expected);
  }
}

TEST_F(NotBypassing, ExaminesEachLaunch) {
  wait_often();
  EXPECT_TRUE(examines_launches());
}

TEST_F(Bypassing, StillCountsTheWorkAndNamesTheWait) {
  expect_summary("queued 0 of 3000 .*cuStreamSynchronize after every 3 operations", [&] { wait_often(1000); });
}

TEST_F(Bypassing, QueuesAndAnswersNothingAfterAFaultThatItDidNotSee) {
  hold_queue();
  controls.hold(false);
  wait_often();
  ASSERT_FALSE(examines_launches());
  controls.fault();
  int status = 0;
  EXPECT_EQ(api("cuStreamIsCapturing", stream, &status), illegal_address);
  for (unsigned i = 0; i < 5 * shim::policy::min_run; ++i) ASSERT_EQ(stir(stream), illegal_address) << i;
}

TEST_F(Bypassing, LeavesEachStreamToAcceptWorkAgain) {
  wait_often();
  ASSERT_FALSE(examines_launches());
  // braid asks this as it learns a stream.
  const std::size_t before = controls.calls("cuStreamGetCtx");
  stir_often(5 * shim::policy::min_run);
  EXPECT_EQ(controls.calls("cuStreamGetCtx"), before + 1);
}

TEST_F(Bypassing, StillStagesALongCopyAndForgetsAnUnloadedKernel) {
  const std::vector<char> source(shim::policy::min_staged_bytes);
  const cu::Address on_device = api.make("cuMemAlloc", source.size());
  wait_often();
  api.must("cuMemcpyHtoD", on_device, source.data(), source.size());
  EXPECT_EQ(controls.calls("cuMemcpyHtoD_v2"), 0);
  ASSERT_FALSE(examines_launches());
  api.must("cuModuleUnload", module);
  for (unsigned i = 0; i < 5 * shim::policy::min_run; ++i) {
    api.must("cuMemsetD32Async", memory, 0U, std::size_t{1}, stream);
    ASSERT_EQ(stir(stream), invalid_handle) << i;
  }
}

TEST_F(Bypassing, DoesNotBeginWhileTheQueueHoldsWork) {
  const cu::Handle other = api.make("cuStreamCreate", cu::non_blocking_stream);
  const cu::Handle nothing = api.make("cuModuleGetFunction", module, "nothing");
  hold_queue();
  for (unsigned round = 0; round < 2 * shim::policy::short_runs_before_bypass; ++round) {
    Api::check("a launch", api.launch(nothing, 1, 1, 0, other));
    api.must("cuStreamSynchronize", other);
  }
  ASSERT_TRUE(controls.is_holding());
  release_soon();
  api.must("cuStreamSynchronize", stream);
  EXPECT_EQ(value(), expected);
}

}  // namespace
}  // namespace braid::test
