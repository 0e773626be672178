// Braid's thread is stuck in a launch, as in a full stream whose kernel waits for what another thread is about to do.
#include "tool/run/fixture.hpp"
#include "tool/run/settings.hpp"

namespace braid::test {
namespace {

class AStalledQueue : public Shimmed {
 protected:
  /// A call that may go ahead has long done so by then.
  static constexpr std::chrono::milliseconds stall = (2 * shim::policy::stall_time) + std::chrono::milliseconds{100};

  void SetUp() override {
    Shimmed::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    other = api.make("cuStreamCreate", cu::non_blocking_stream);
    flag = api.make("cuMemAlloc", sizeof(unsigned));
    // From now on, such a call could be queued.
    set_flag(api, other, 0);
  }

  void TearDown() override {
    controls.hold(false);
    if (IsSkipped() || HasFatalFailure()) return;
    EXPECT_EQ(api.read(memory, 1, stream)[0], expected);
  }

  template <class Calls>
  std::future<void> on_another_thread(Calls calls) {
    return std::async(std::launch::async, [calls, own = api]() mutable {
      own.enter_context();
      calls(own);
    });
  }
  void set_flag(Api& own, cu::Handle in, unsigned to = 1) const {
    own.must("cuMemsetD32Async", flag, to, std::size_t{1}, in);
  }
  /// With no call after it, since the thread may have none to make.
  void expect_flag_to_pass(cu::Handle in) {
    const std::size_t before = controls.calls("cuMemsetD32Async");
    on_another_thread([&](Api& own) { set_flag(own, in); }).get();
    EXPECT_EQ(controls.calls("cuMemsetD32Async"), before + 1);
    EXPECT_TRUE(controls.is_holding());
  }
  template <class Call>
  void expect_to_wait(const Call& call) {
    hold_queue();
    release_soon(stall);
    call();
    EXPECT_FALSE(controls.is_holding());
  }

  cu::Handle other = 0;
  cu::Address flag = 0;
};

TEST_F(AStalledQueue, KeepsNoOtherThreadsStreamBehindIt) {
  hold_queue();
  expect_flag_to_pass(other);
}

TEST_F(AStalledQueue, TakesAnotherThreadsWorkInTheSameStream) {
  hold_queue();
  on_another_thread([&](Api& own) { set_flag(own, stream); }).get();
  EXPECT_EQ(controls.calls("cuMemsetD32Async"), 1);
  EXPECT_TRUE(controls.is_holding());
}

TEST_F(AStalledQueue, ThatIsFullLetsAnUnrelatedStreamPast) {
  const cu::Handle event = api.make("cuEventCreate", 0U);
  hold_queue();
  api.must("cuEventRecord", event, stream);
  auto helper = on_another_thread([&](Api& own) {
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
    set_flag(own, other);
    own.must("cuStreamSynchronize", other);
    EXPECT_TRUE(controls.is_holding());
    // This one is not unrelated.
    release_soon(stall);
    own.must("cuStreamWaitEvent", other, event, 0U);
    EXPECT_EQ(controls.calls("cuEventRecord"), 1);
  });
  stir_often(2 * shim::policy::queue_slots);
  helper.get();
}

TEST_F(AStalledQueue, LetsAllocationsAndOtherStreamsCallbacksPast) {
  const cu::Handle shared = api.make("cuEventCreate", cu::event_between_processes | cu::event_without_timing);
  hold_queue();
  api.make("cuMemAlloc", sizeof(unsigned));
  api.make("cuMemExportToShareableHandle", cu::Handle{1}, 1, 0ULL);
  ASSERT_TRUE(controls.is_holding());
  api.must("cuStreamAddCallback", other, nullptr, nullptr, 0U);
  api.must("cuEventSynchronize", shared);
  EXPECT_TRUE(controls.is_holding());
}

TEST_F(AStalledQueue, LetsAnotherStreamsQueuedHostFunctionOvertakeOnce) {
  int calls = 0;
  const auto call_host = [&] {
    api.must("cuLaunchHostFunc", other, +[](void* count) { ++*static_cast<int*>(count); }, &calls);
  };
  call_host();
  hold_queue();
  call_host();
  EXPECT_EQ(calls, 1);
  api.must("cuStreamSynchronize", other);
  EXPECT_EQ(calls, 2);
  EXPECT_TRUE(controls.is_holding());
  controls.hold(false);
  api.must("cuCtxSynchronize");
  EXPECT_EQ(calls, 2);
}

TEST_F(AStalledQueue, LetsOthersPastWhileACallWaitsForAllOfIt) {
  const cu::Address spare = api.make("cuMemAlloc", sizeof(unsigned));
  hold_queue();
  auto freeing = on_another_thread([&](Api& own) { own.must("cuMemFree", spare); });
  std::this_thread::sleep_for(std::chrono::milliseconds{50});
  expect_flag_to_pass(other);
  EXPECT_EQ(controls.calls("cuMemFree_v2"), 0);
  controls.hold(false);
}

TEST_F(AStalledQueue, LetsAnotherStreamsQueuedWorkOvertakeInItsOwnOrder) {
  const cu::Handle third = api.make("cuStreamCreate", cu::non_blocking_stream);
  const cu::Handle event = api.make("cuEventCreate", 0U);
  const auto stir_flag = [&](cu::Handle in, std::uint8_t small) {
    Stir values{flag, flag, small};
    ASSERT_EQ(api.launch(stir_kernel, 1, 1, 0, in, values.pointers().data()), cu::success);
  };
  stir_flag(third, 0);
  hold_queue();
  stir_flag(third, 1);
  api.must("cuEventRecord", event, third);
  stir_often(10);
  api.must("cuStreamWaitEvent", stream, event, 0U);
  api.must("cuStreamWaitEvent", other, event, 0U);
  stir_flag(other, 2);
  api.must("cuEventDestroy", event);
  const unsigned before = value();
  on_another_thread([&](Api& own) { EXPECT_EQ(own.read(flag, 1, other)[0], 1664525 + 2); }).get();
  EXPECT_TRUE(controls.is_holding());
  EXPECT_EQ(value(), before);
  controls.hold(false);
  // None is issued twice.
  api.must("cuCtxSynchronize");
  EXPECT_EQ(api.read(flag, 1, other)[0], 1664525 + 2);
}

TEST_F(AStalledQueue, LetsAThreadPollAndTimeWorkThatIsQueuedBehindIt) {
  const cu::Handle start = api.make("cuEventCreate", 0U);
  const cu::Handle stop = api.make("cuEventCreate", 0U);
  const cu::Handle last = api.make("cuEventCreate", 0U);
  hold_queue();
  for (const cu::Handle event : {start, stop, last}) api.must("cuEventRecord", event, other);
  set_flag(api, other);
  while (api("cuEventQuery", start) == cu::not_ready) std::this_thread::yield();
  float ms = 0;
  api.must("cuEventElapsedTime", &ms, start, stop);
  EXPECT_GE(controls.calls("cuEventRecord"), 2);
  api.must("cuEventSynchronize", last);
  EXPECT_EQ(controls.calls("cuEventRecord"), 3);
  while (api("cuStreamQuery", other) == cu::not_ready) std::this_thread::yield();
  EXPECT_EQ(controls.calls("cuMemsetD32Async"), 2);
  EXPECT_TRUE(controls.is_holding());
}

TEST_F(AStalledQueue, LetsAnotherStreamBeCapturedReplayedAndDestroyed) {
  hold_queue();
  stir_often(200);
  api.must("cuFuncSetAttribute", stir_kernel, cu::FunctionKey::max_dynamic_shared_bytes, 2 * default_max_shared_bytes);
  api.must("cuStreamBeginCapture", other, 0);
  cu::Handle graph = 0;
  api.must("cuStreamEndCapture", other, &graph);
  api.must("cuGraphLaunch", api.make("cuGraphInstantiateWithFlags", graph, 0ULL), other);
  api.must("cuMemFreeAsync", flag, other);
  api.must("cuStreamDestroy", other);
  EXPECT_TRUE(controls.is_holding());
}

TEST_F(AStalledQueue, InvalidatesNoCaptureThatHasPassedIt) {
  hold_queue();
  stir_often(200);
  api.must("cuStreamBeginCapture", other, 0);
  ASSERT_TRUE(controls.is_holding());
  controls.hold(false);
  cu::Handle graph = 0;
  EXPECT_EQ(api("cuStreamEndCapture", other, &graph), cu::success);
  EXPECT_GT(controls.calls_by_braid("cuGraphInstantiateWithFlags"), 0);
}

TEST_F(AStalledQueue, KeepsWhatAnEventTiesToItInOrder) {
  const cu::Handle event = api.make("cuEventCreate", 0U);
  const cu::Handle executable = api.make("cuGraphInstantiateWithFlags", api.make("cuGraphCreate", 0U), 0ULL);
  expect_to_wait([&] {
    api.must("cuEventRecord", event, stream);
    api.must("cuStreamWaitEvent", other, event, 0U);
    api.must("cuStreamSynchronize", other);
  });
  expect_to_wait([&] {
    api.must("cuStreamWaitEvent", stream, event, 0U);
    api.must("cuEventRecord", event, other);
    api.must("cuEventSynchronize", event);
  });
  // A graph's nodes may use any event.
  expect_to_wait([&] {
    api.must("cuEventRecord", event, stream);
    api.must("cuGraphLaunch", executable, other);
  });
}

TEST_F(AStalledQueue, LetsNoChangePastThatItsWorkRestsOn) {
  expect_to_wait([&] { api.must("cuMemFreeAsync", flag, stream); });
  expect_to_wait([&] { api.must("cuFuncSetAttribute", stir_kernel, cu::FunctionKey::max_dynamic_shared_bytes, 0); });
  expect_to_wait([&] { api.must("cuStreamDestroy", std::exchange(stream, other)); });
}

TEST_F(AStalledQueue, InANonBlockingStreamLetsTheLegacyStreamPast) {
  hold_queue();
  expect_flag_to_pass(0);
}

TEST_F(AStalledQueue, InTheLegacyStreamLetsANonBlockingStreamPast) {
  stream = 0;
  hold_queue();
  expect_flag_to_pass(other);
}

TEST_F(AStalledQueue, KeepsBlockingStreamsInOrderWithTheLegacyStream) {
  const cu::Handle blocking = api.make("cuStreamCreate", 0U);
  stream = 0;
  expect_to_wait([&] { api.must("cuStreamSynchronize", blocking); });
  stream = blocking;
  expect_to_wait([&] { api.must("cuStreamSynchronize", cu::Handle{0}); });
}

TEST_F(AStalledQueue, LetsNothingPastThatFollowsItsStream) {
  expect_to_wait([&] { api.must("cuCtxSynchronize"); });
  expect_to_wait([&] { api.must("cuStreamAddCallback", stream, nullptr, nullptr, 0U); });
}

}  // namespace
}  // namespace braid::test
