#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "tool/run/fixture.hpp"
#include "tool/run/settings.hpp"

namespace braid::test {
namespace {

using Queueing = Shimmed;
using NotQueueingHostFunctions = ShimmedWithout<shim::Mechanism::host_functions>;
namespace policy = shim::policy;

TEST_F(Queueing, ReturnsAtOnceAndIssuesWithNoFurtherCall) {
  hold_queue();
  for (std::uint8_t i = 0; i < 200; ++i) stir(stream, i);
  EXPECT_TRUE(controls.is_holding());
  controls.hold(false);
  // The program polls.
  while (controls.calls("cuGraphLaunch") == 0) std::this_thread::yield();
  EXPECT_EQ(api.read(memory, 1, stream)[0], expected);
}

TEST_F(Queueing, WaitsForRoomWhenTheQueueIsFull) {
  hold_queue();
  release_soon();
  for (std::size_t i = 0; i < 3 * policy::queue_slots; ++i) stir(stream, static_cast<std::uint8_t>(i));
  EXPECT_EQ(api.read(memory, 1, stream)[0], expected);
}

TEST_F(Queueing, TakesEveryLaunchAttributeThatIsAPlainValue) {
  const cu::Handle nothing = api.make("cuModuleGetFunction", module, "nothing");
  const auto launch_each = [&] {
    for (const int key : {0, 2, 4, 5, 6, 8, 10, 11, 14, 16}) {
      const cu::LaunchAttribute attribute{static_cast<cu::LaunchKey>(key), {1, 1, 1}};
      const cu::LaunchConfig config{{1, 1, 1}, {1, 1, 1}, 0, stream, &attribute, 1};
      api.must("cuLaunchKernelEx", &config, nothing, nullptr, nullptr);
    }
  };
  launch_each();
  hold_queue();
  launch_each();
  EXPECT_TRUE(controls.is_holding());
  controls.hold(false);
}

TEST_F(Queueing, TakesHostFunctionsInOrderOnceTheDriverHasAcceptedOne) {
  struct Look {
    const unsigned* at;
    unsigned seen = 0;
  } look{reinterpret_cast<const unsigned*>(memory)};
  const auto take_look = +[](void* data) { static_cast<Look*>(data)->seen = *static_cast<Look*>(data)->at; };
  hold_queue();
  release_soon();
  controls.fail("cuLaunchHostFunc", 1, out_of_memory);
  EXPECT_EQ(api("cuLaunchHostFunc", stream, take_look, &look), out_of_memory);
  api.must("cuLaunchHostFunc", stream, take_look, &look);

  hold_queue();
  stir_often(5);
  const unsigned before_it = expected;
  api.must("cuLaunchHostFunc", stream, take_look, &look);
  stir_often(5);
  EXPECT_TRUE(controls.is_holding());
  release_soon();
  EXPECT_NE(api("cuLaunchHostFunc", stream, nullptr, &look), cu::success);
  api.must("cuStreamSynchronize", stream);
  EXPECT_EQ(look.seen, before_it);
}

TEST_F(NotQueueingHostFunctions, MakesEachWaitForTheQueue) {
  const auto call_host = [&] { api.must("cuLaunchHostFunc", stream, +[](void*) {}, nullptr); };
  call_host();
  hold_queue();
  release_soon();
  call_host();
  EXPECT_FALSE(controls.is_holding());
  api.must("cuStreamSynchronize", stream);
  EXPECT_EQ(controls.calls_by_braid("cuLaunchHostFunc"), 0);
}

TEST_F(Queueing, GivesAFaultFromTheCallOfAHostFunctionThatWouldNeverRun) {
  const auto call_host = [&] { return api("cuLaunchHostFunc", stream, +[](void*) {}, nullptr); };
  EXPECT_EQ(call_host(), cu::success);
  hold_queue();
  controls.fault();
  release_soon();
  EXPECT_EQ(call_host(), illegal_address);
}

TEST_F(Queueing, IsNotDoneWhereAWaitFollowsEveryFewLaunches) {
  for (int round = 0; round < 200; ++round) {
    stir_often(policy::min_run - 1);
    api.must("cuStreamSynchronize", stream);
  }
  EXPECT_EQ(controls.calls_by_braid("cuLaunchKernel"), 0);
  EXPECT_EQ(value(), expected);
}

TEST_F(Queueing, SaysWhenLaunchesAreOfAFormThatItDoesNotKnow) {
  expect_summary("100 operations of a new kind.*such as a call of cuLaunchKernelEx", [&] {
    const cu::Handle nothing = api.make("cuModuleGetFunction", module, "nothing");
    const cu::LaunchAttribute unknown{static_cast<cu::LaunchKey>(999), {}};
    const cu::LaunchConfig config{{1, 1, 1}, {1, 1, 1}, 0, stream, &unknown, 1};
    for (int i = 0; i < 100; ++i) api.must("cuLaunchKernelEx", &config, nothing, nullptr, nullptr);
  });
}

TEST_F(Queueing, IsNotDoneWhereThreadsTakeTurnsInTheirOwnStreams) {
  expect_summary("queued 0 of.*a change of thread and stream after every 3 operations", [&] {
    const std::array streams = {stream, api.make("cuStreamCreate", cu::non_blocking_stream)};
    for (std::size_t turn = 0; turn < 20; ++turn) {
      stream = streams.at(turn % 2);
      std::thread{[&] {
        api.enter_context();
        stir_often(3);
      }}.join();
    }
  });
}

TEST_F(Queueing, LetsItsThreadSleepAndWakesIt) {
  hold_queue();
  controls.hold(false);
  const auto sleeps = [] {
    for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
      std::string status;
      std::getline(std::ifstream{task.path() / "stat"}, status);
      if (status.find("(braid worker) S") != std::string::npos) return true;
    }
    return false;
  };
  for (int in_a_row = 0; in_a_row < 20; in_a_row = sleeps() ? in_a_row + 1 : 0)
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  hold_queue();
  release_soon();
  EXPECT_EQ(api.read(memory, 1, stream)[0], expected);
}

TEST_F(Queueing, GivesAnUnknownCallItsArgumentsAfterAllEarlierWork) {
  hold_queue();
  stir_often(20);
  release_soon();
  std::uint64_t sum = 0;
  api.must("cuFutureCall", &sum, stream, 1.5F, 2, 4, 8, 16, 31.5, 64, 128);
  api.must("cuStreamSynchronize", stream);
  EXPECT_EQ(sum, controls.digest(stream) + 255);
}

TEST_F(Queueing, SaysThatQueuedWorkIsNotReadyAndWaitsOnlyForAnEventsOwnRecord) {
  const cu::Handle early = api.make("cuEventCreate", 0U);
  const cu::Handle late = api.make("cuEventCreate", 0U);
  // It only lowers a count, and the events stay known.
  api.must("cuDevicePrimaryCtxRelease", 0);
  api.must("cuEventRecord", early, stream);
  hold_queue();
  api.must("cuEventRecord", late, stream);
  api.must("cuStreamWaitEvent", stream, early, 0U);
  api.must("cuEventQuery", early);
  api.must("cuEventSynchronize", early);
  EXPECT_EQ(api("cuEventQuery", late), cu::not_ready);
  EXPECT_EQ(api("cuStreamQuery", stream), cu::not_ready);
  EXPECT_TRUE(controls.is_holding());
  release_soon();
  api.must("cuEventSynchronize", late);
  EXPECT_EQ(value(), expected);
  api.must("cuEventDestroy", early);
  EXPECT_EQ(controls.calls("cuStreamWaitEvent"), 1);
}

/// As PyTorch's `wait_stream` does.
TEST_F(Queueing, DestroysAnEventBehindItsQueuedUses) {
  const cu::Handle other = api.make("cuStreamCreate", cu::non_blocking_stream);
  stir(other);
  hold_queue();
  for (int i = 0; i < 10; ++i) {
    const cu::Handle event = api.make("cuEventCreate", cu::event_without_timing);
    api.must("cuEventRecord", event, stream);
    api.must("cuStreamWaitEvent", other, event, 0U);
    api.must("cuEventDestroy", event);
    ASSERT_TRUE(controls.is_holding());
  }
  release_soon();
  api.must("cuCtxSynchronize");
  EXPECT_EQ(controls.calls("cuEventDestroy_v2"), 10);
}

TEST_F(Queueing, TakesKernelHandlesWhateverTheCallsForAFunctionMakeOfThem) {
  const cu::Handle function = stir_kernel;
  for (const cu::Result attribute : {invalid_handle, cu::success}) {
    for (const cu::Result parameter : {invalid_handle, cu::invalid_value, cu::success}) {
      controls.answer_kernel_handles("cuFuncGetAttribute", attribute);
      controls.answer_kernel_handles("cuFuncGetParamInfo", parameter);
      const cu::Handle kernel = api.make("cuLibraryGetKernel", module, "stir");
      stir_kernel = kernel;
      stir_often(1);
      stir_kernel = function;
      hold_queue();
      stir_kernel = kernel;
      const std::size_t before = controls.calls("cuLaunchKernel");
      stir_often(20);
      ASSERT_EQ(controls.calls("cuLaunchKernel"), before) << attribute << ' ' << parameter;
      controls.hold(false);
      EXPECT_EQ(api.read(memory, 1, stream)[0], expected);
    }
  }
}

TEST_F(Queueing, EndsOnceTheContextAsksForSynchronousCopies) {
  hold_queue();
  release_soon();
  api.must("cuCtxSetFlags", cu::context_with_synchronous_copies);
  const std::size_t before = controls.calls_by_braid("cuLaunchKernel");
  stir_often(2000);
  EXPECT_EQ(value(), expected);
  EXPECT_EQ(controls.calls_by_braid("cuLaunchKernel"), before);
}

TEST_F(Queueing, RecordsAnEventOfSeveralProcessesBeforeTheCallReturns) {
  const cu::Handle event = api.make("cuEventCreate", cu::event_between_processes | cu::event_without_timing);
  api.must("cuEventRecord", event, stream);
  hold_queue();
  release_soon();
  api.must("cuEventRecord", event, stream);
  EXPECT_EQ(controls.calls("cuEventRecord"), 2);
}

TEST_F(Queueing, GivesEachInvalidCallItsOwnError) {
  const cu::Handle in_pairs = api.make("cuModuleGetFunction", module, "in_pairs");
  const cu::Handle freed = api.make("cuMemAlloc", std::size_t{64});
  const cu::Handle destroyed = api.make("cuStreamCreate", 1U);
  const cu::Handle captured = api.make("cuEventCreate", 0U);
  const cu::Handle nothing = api.make("cuModuleGetFunction", module, "nothing");
  const auto in_clusters = [&](unsigned blocks) {
    const cu::LaunchAttribute pairs{cu::LaunchKey::cluster, {2, 1, 1}};
    const cu::LaunchConfig config{{blocks, 1, 1}, {1, 1, 1}, 0, stream, &pairs, 1};
    return api("cuLaunchKernelEx", &config, nothing, nullptr, nullptr);
  };
  const auto set = [&](cu::Address address, std::size_t count) {
    return api("cuMemsetD32Async", address, 0U, count, stream);
  };
  const auto expect_error = [&](cu::Result error, const std::function<cu::Result()>& call) {
    hold_queue();
    release_soon();
    EXPECT_EQ(call(), error);
  };
  ASSERT_EQ(api.launch(in_pairs, 2, 1, 0, stream), cu::success);
  expect_error(cu::invalid_value, [&] { return api.launch(in_pairs, 3, 1, 0, stream); });
  ASSERT_EQ(in_clusters(4), cu::success);
  expect_error(cu::invalid_value, [&] { return in_clusters(5); });
  ASSERT_EQ(api.launch(nothing, 1, 1, 0, stream), cu::success);
  expect_error(cu::invalid_value, [&] {
    return api("cuLaunchKernel", nothing, 1U, 65536U, 1U, 1U, 1U, 1U, 0U, stream, nullptr, nullptr);
  });
  ASSERT_EQ(set(freed, 16), cu::success);
  expect_error(cu::invalid_value, [&] { return set(freed, 17); });
  api.must("cuMemFree", freed);
  expect_error(cu::invalid_value, [&] { return set(freed, 16); });
  ASSERT_EQ(stir(destroyed), cu::success);
  api.must("cuStreamDestroy", destroyed);
  expect_error(invalid_handle, [&] { return stir(destroyed); });

  cu::Handle graph = 0;
  api.must("cuEventRecord", captured, stream);
  api.must("cuStreamBeginCapture", stream, 0);
  api.must("cuEventRecord", captured, stream);
  api.must("cuStreamEndCapture", stream, &graph);
  expect_error(captured_event, [&] { return api("cuStreamWaitEvent", stream, captured, 0U); });
  expect_error(invalid_context, [&] { return api("cuCtxSetCurrent", cu::Handle{0}) + stir(stream); });
}

TEST_F(Queueing, ShowsAFaultAtTheNextWaitAndAtEachLaunchAfterIt) {
  hold_queue();
  controls.hold(false);
  api.must("cuStreamSynchronize", stream);
  controls.fault();
  EXPECT_EQ(api("cuStreamSynchronize", stream), illegal_address);
  for (int i = 0; i < 20; ++i) EXPECT_EQ(stir(stream), illegal_address);
}

TEST_F(Queueing, MakesTheFailureOfAQueuedCallTheContextsUntilItIsReset) {
  hold_queue();
  controls.fail("cuLaunchKernel", 1, out_of_memory);
  release_soon();
  EXPECT_EQ(api("cuStreamSynchronize", stream), out_of_memory);
  unsigned result = 0;
  EXPECT_EQ(api("cuMemcpyDtoH", &result, memory, sizeof result), out_of_memory);
  EXPECT_EQ(stir(stream), out_of_memory);
  api.must("cuCtxSetCurrent", cu::Handle{0});
  EXPECT_EQ(api("cuStreamSynchronize", stream), out_of_memory);

  api.must("cuDevicePrimaryCtxReset", 0);
  set_up();
  stir_often(100);
  EXPECT_EQ(api.read(memory, 1, stream)[0], expected);
}

TEST_F(Queueing, LeavesAPerThreadStreamsWorkOnItsThread) {
  api = Api{Api::braids_library(), 12040, cu::per_thread_entry};
  for (int i = 0; i < 2000; ++i) stir(0);
  EXPECT_EQ(controls.calls("cuLaunchKernel_ptsz"), 2000);
  EXPECT_NE(controls.digest(cu::per_thread_stream), 0);
  EXPECT_EQ(controls.digest(cu::legacy_stream), 0);
}

TEST_F(Queueing, TakesTheLegacyDefaultStream) {
  stream = 0;
  hold_queue();
  stir_often(100);
  release_soon();
  EXPECT_EQ(api.read(memory, 1, stream)[0], expected);
  EXPECT_GT(controls.calls("cuGraphLaunch"), 0);
}

TEST_F(Queueing, EndsWhenASecondContextGetsWork) {
  hold_queue();
  release_soon();
  api.enter_context(1);
  stir(0);
  EXPECT_EQ(value(), expected);
  api.enter_context(0);
  const std::size_t before = controls.calls_by_braid("cuLaunchKernel");
  stir_often(2000);
  EXPECT_EQ(controls.calls_by_braid("cuLaunchKernel"), before);
}

TEST_F(Queueing, EndsAtAVersionOfCaptureThatItDoesNotKnow) {
  hold_queue();
  release_soon();
  Api{Api::braids_library(), 99000}.must("cuStreamBeginCapture", 0, stream);
  EXPECT_EQ(value(), expected);
  int status = cu::not_capturing;
  api.must("cuStreamIsCapturing", stream, &status);
  EXPECT_NE(status, cu::not_capturing);
  const std::size_t before = controls.calls("cuLaunchKernel");
  stir_often(2000);
  EXPECT_EQ(controls.calls("cuLaunchKernel"), before + 2000);
}

TEST_F(Queueing, LeavesAForkedChildNothingToWaitFor) {
  hold_queue();
  stir_often(20);
  const pid_t child = fork();
  if (child == 0) std::_Exit(api("cuStreamSynchronize", stream));
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(controls.is_holding());
  release_soon();
  EXPECT_EQ(api.read(memory, 1, stream)[0], expected);
}

TEST_F(Queueing, LeavesSignalsToTheProgramsThreads) {
  hold_queue();
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
  kill(getpid(), SIGUSR1);
  int signal = 0;
  sigwait(&wanted, &signal);
  EXPECT_EQ(signal, SIGUSR1);
  controls.hold(false);
}

}  // namespace
}  // namespace braid::test
