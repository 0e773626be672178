// Random calls give the same results and errors through braid as without it, on the stand-in driver and on a GPU.
#include <gtest/gtest.h>

#include <algorithm>
#include <future>
#include <random>

#include "base/cpu_quota.hpp"
#include "tool/run/api.hpp"
#include "tool/run/module.hpp"
#include "tool/run/settings.hpp"

namespace braid::test {
namespace {

/// Everything that a sequence can observe.
using Transcript = std::vector<std::uint64_t>;

class Sequence {
 public:
  Sequence(void* library, unsigned seed)
      : api_(library), random_(seed), event_flags_(seed % 4 == 3 ? 0 : cu::event_without_timing) {
    api_.enter_context();
    for (Lane& lane : lanes_) {
      lane.stream = api_.make("cuStreamCreate", 1U);
      lane.event = api_.make("cuEventCreate", event_flags_);
      allocate(lane);
    }
    load();
  }

  Transcript run(int steps) {
    for (int step = 0; step < steps; ++step) {
      const std::size_t own = below(2);
      take_step(lanes_.at(own), lanes_.at(1 - own));
    }
    for (Lane& lane : lanes_) observe(lane);
    return transcript_;
  }

 private:
  static constexpr std::size_t words = 64;
  static constexpr std::size_t bytes = words * sizeof(unsigned);

  /// A stream, and two arrays that only it uses without an event.
  struct Lane {
    cu::Handle stream;
    cu::Handle event;
    cu::Address memory;
    /// Its host functions that have run.
    std::uint64_t host_calls;
  };

  unsigned below(unsigned limit) { return static_cast<unsigned>(random_() % limit); }

  void take_step(Lane& lane, Lane& other) {
    const unsigned choice = below(100);
    if (choice < 33) return stir_often(lane);
    if (choice < 35) return wait_often(lane);
    if (choice < 40) return call_host(lane);
    if (choice < 50)
      return api_.must("cuMemsetD32Async", lane.memory + (4 * below(32)), below(9), std::size_t{1} + below(4),
                       lane.stream);
    if (choice < 55)
      return api_.must("cuMemcpyDtoDAsync", lane.memory + 4, lane.memory + bytes, std::size_t{16}, lane.stream);
    if (choice < 65) return hand_over(other, lane);
    if (choice < 70) return launch_wide(lane);
    if (choice < 75) return launch_otherwise(lane);
    if (choice < 80) return make_mistake(lane);
    if (choice < 83) return limit_shared_memory(lane);
    if (choice < 86) return upload(lane);
    if (choice < 89) return replace_event(lane);
    if (choice < 90) return capture(lane);
    if (choice < 91) return reload();
    observe(lane);
    if (choice < 92) {
      api_.must("cuMemFree", lane.memory);
      allocate(lane);
    }
  }

  void allocate(Lane& lane) {
    lane.memory = api_.make("cuMemAlloc", 2 * bytes);
    api_.must("cuMemsetD32Async", lane.memory, 7U, 2 * words, lane.stream);
  }

  /// In any order, so that a handle may come back as another kernel's.
  void load() {
    is_library_ = below(2) == 0;
    module_ = is_library_ ? api_.make("cuLibraryLoadData", module_ptx, nullptr, nullptr, 0U, nullptr, nullptr, 0U)
                          : api_.make("cuModuleLoadData", module_ptx);
    std::array kernels{std::pair{&stir_, "stir"}, std::pair{&wide_, "wide"}, std::pair{&nothing_, "nothing"}};
    std::ranges::shuffle(kernels, random_);
    for (const auto& [handle, name] : kernels)
      *handle = api_.make(is_library_ ? "cuLibraryGetKernel" : "cuModuleGetFunction", module_, name);
  }

  void reload() {
    for (const Lane& lane : lanes_) api_.must("cuStreamSynchronize", lane.stream);
    api_.must(is_library_ ? "cuLibraryUnload" : "cuModuleUnload", module_);
    load();
  }

  Stir arguments(const Lane& lane) {
    const std::size_t to = below(2);
    return {lane.memory + (to * bytes), lane.memory + ((1 - to) * bytes), static_cast<std::uint8_t>(below(3)),
            random_()};
  }

  cu::Result stir(const Lane& lane, unsigned blocks = 2, unsigned threads = 32, unsigned shared_bytes = 0) {
    Stir values = arguments(lane);
    return api_.launch(stir_, blocks, threads, shared_bytes, lane.stream, values.pointers().data());
  }

  void stir_often(const Lane& lane) {
    for (unsigned count = below(60); count > 0; --count) {
      Api::check("a launch", count % 7 == 0 ? api_.launch(nothing_, 1, 1, 0, lane.stream)
                                            : stir(lane, 1 + below(2), 32, 16 * below(2)));
    }
  }

  void wait_often(const Lane& lane) {
    for (unsigned round = 0; round < shim::policy::short_runs_before_bypass + 4; ++round) {
      Api::check("a launch", stir(lane));
      api_.must("cuStreamSynchronize", lane.stream);
    }
  }

  void hand_over(const Lane& from, const Lane& to) {
    api_.must("cuEventRecord", from.event, from.stream);
    api_.must("cuStreamWaitEvent", to.stream, from.event, 0U);
    api_.must("cuMemcpyAsync", to.memory + 8, from.memory, std::size_t{32}, to.stream);
    api_.must("cuEventRecord", to.event, to.stream);
    api_.must("cuStreamWaitEvent", from.stream, to.event, 0U);
  }

  void call_host(Lane& lane) {
    api_.must(
        "cuLaunchHostFunc", lane.stream, +[](void* count) { ++*static_cast<std::uint64_t*>(count); }, &lane.host_calls);
  }

  void launch_wide(Lane& lane) {
    Wide wide{};
    wide.words.fill(below(1000));
    std::array<void*, 2> pointers = {&lane.memory, &wide};
    Api::check("a wide launch", api_.launch(wide_, 1, 1, 0, lane.stream, pointers.data()));
  }

  /// With its arguments in one buffer, or with an attribute.
  void launch_otherwise(const Lane& lane) {
    Stir values = arguments(lane);
    std::size_t size = sizeof values;
    std::array<void*, 5> extra = {reinterpret_cast<void*>(cu::extra_buffer), &values,
                                  reinterpret_cast<void*>(cu::extra_size), &size};
    Api::check("a packed launch", api_.launch(stir_, 2, 32, 0, lane.stream, nullptr, extra.data()));
    const cu::LaunchAttribute priority{cu::LaunchKey::priority, {0U - below(2)}};
    const cu::LaunchConfig config{{2, 1, 1}, {32, 1, 1}, 0, lane.stream, &priority, 1};
    api_.must("cuLaunchKernelEx", &config, stir_, values.pointers().data(), nullptr);
  }

  void make_mistake(const Lane& lane) {
    const unsigned choice = below(5);
    const cu::Result result = choice == 0   ? stir(lane, 0)
                              : choice == 1 ? stir(lane, 1, 2048)
                              : choice == 2 ? stir(lane, 1, 32, 1U << 30U)
                              : choice == 3
                                  ? api_.launch(stir_, 1, 32, 0, lane.stream)
                                  : api_("cuMemsetD32Async", lane.memory + 2, 0U, std::size_t{1}, lane.stream);
    transcript_.push_back(result);
    // Only a failure that a test brought about is of another kind.
    if (result == out_of_memory) Api::check("a mistake", result);
  }

  /// Whether a launch is valid depends on the limit at its call.
  void limit_shared_memory(const Lane& lane) {
    constexpr auto key = cu::FunctionKey::max_dynamic_shared_bytes;
    const int limit = 1024 << below(2);
    const cu::Handle changed = below(3) == 0 ? nothing_ : stir_;
    if (!is_library_) {
      api_.must("cuFuncSetAttribute", changed, key, limit);
    } else if (below(4) == 0) {
      api_.must("cuFuncSetAttribute", api_.make("cuKernelGetFunction", changed), key, limit);
    } else {
      api_.must("cuKernelSetAttribute", key, limit, changed, 0);
    }
    int value = 0;
    is_library_ ? api_.must("cuKernelGetAttribute", &value, key, stir_, 0)
                : api_.must("cuFuncGetAttribute", &value, key, stir_);
    const cu::Result result = stir(lane, 2, 32, 2048);
    transcript_.insert(transcript_.end(), {static_cast<std::uint64_t>(value), static_cast<std::uint64_t>(result)});
    if (result == out_of_memory) Api::check("a launch at the limit", result);
  }

  void upload(const Lane& lane) {
    const std::uint64_t value = random_();
    api_.must("cuMemcpyAsync", lane.memory + bytes, &value, sizeof value, lane.stream);
  }

  void replace_event(Lane& lane) {
    api_.must("cuEventRecord", lane.event, lane.stream);
    api_.must("cuEventDestroy", lane.event);
    lane.event = api_.make("cuEventCreate", event_flags_);
  }

  void capture(const Lane& lane) {
    const auto note_status = [&] {
      int status = -1;
      api_.must("cuStreamIsCapturing", lane.stream, &status);
      transcript_.push_back(status);
    };
    note_status();
    api_.must("cuStreamBeginCapture", lane.stream, cu::relaxed_capture);
    note_status();
    for (int i = 0; i < 12; ++i) Api::check("a captured launch", stir(lane));
    cu::Handle graph = 0;
    api_.must("cuStreamEndCapture", lane.stream, &graph);
    const cu::Handle executable = api_.make("cuGraphInstantiateWithFlags", graph, 0ULL);
    for (int i = 0; i < 2; ++i) api_.must("cuGraphLaunch", executable, lane.stream);
    api_.must("cuGraphExecDestroy", executable);
    api_.must("cuGraphDestroy", graph);
  }

  void observe(const Lane& lane) {
    for (const unsigned value : api_.read(lane.memory, 2 * words, lane.stream)) transcript_.push_back(value);
    transcript_.push_back(lane.host_calls);
    if (!Api::is_on_gpu()) transcript_.push_back(Api::controls().digest(lane.stream));
  }

  Api api_;
  std::mt19937_64 random_;
  /// Timing events hold graphs back.
  unsigned event_flags_;
  std::array<Lane, 2> lanes_ = {};
  bool is_library_ = false;
  cu::Handle module_ = 0;
  cu::Handle stir_ = 0;
  cu::Handle wide_ = 0;
  cu::Handle nothing_ = 0;
  Transcript transcript_;
};

class Sequences : public testing::Test {
 protected:
  void SetUp() override {
    if (Api::plain_library() == nullptr || Api{Api::plain_library()}("cuInit", 0U) != cu::success)
      GTEST_SKIP() << "no GPU";
    if (detail::cpu_quota() == 1) GTEST_SKIP() << "nothing is queued on one CPU";
  }

  static void expect_the_same(unsigned first_seed, unsigned threads, int steps) {
    std::vector<std::future<Transcript>> runs(threads);
    for (unsigned i = 0; i < threads; ++i)
      runs[i] =
          std::async(std::launch::async, [=] { return Sequence{Api::braids_library(), first_seed + i}.run(steps); });
    for (const auto& run : runs) run.wait();
    for (unsigned i = 0; i < threads; ++i)
      EXPECT_TRUE(runs[i].get() == Sequence(Api::plain_library(), first_seed + i).run(steps))
          << "seed " << first_seed + i;
  }
};

TEST_F(Sequences, OnOneThreadGiveThePlainResults) {
  for (unsigned seed = 0; seed < 4; ++seed) expect_the_same(seed, 1, 400);
  if (Api::is_on_gpu()) return;
  for (const char* name :
       {"cuLaunchKernel", "cuLaunchKernelEx", "cuMemsetD32Async", "cuMemcpyAsync", "cuMemcpyDtoDAsync_v2",
        "cuLaunchHostFunc", "cuEventRecord", "cuStreamWaitEvent", "cuGraphLaunch", "cuGraphExecKernelNodeSetParams_v2"})
    EXPECT_GT(Api::controls().calls_by_braid(name), 0) << name;
}

TEST_F(Sequences, OnSeveralThreadsGiveThePlainResults) {
  for (unsigned seed = 100; seed < 108; seed += 4) expect_the_same(seed, 4, 200);
}

/// In a process of its own, since a failure lasts.
[[noreturn]] void run_with_failure(const char* name, std::size_t number, const Transcript& expected, int steps) {
  Sequence sequence{Api::braids_library(), 1};
  Api::controls().fail(name, number, out_of_memory);
  try {
    std::_Exit(sequence.run(steps) == expected ? 0 : 1);
  } catch (const Api::Failure& failure) {
    std::_Exit(failure.result == out_of_memory ? 0 : 2);
  }
}

TEST_F(Sequences, GiveThePlainResultsOrTheErrorWhicheverCallFails) {
  if (Api::is_on_gpu()) GTEST_SKIP() << "only the stand-in fails on request";
  constexpr int steps = 60;
  const Transcript expected = Sequence{Api::plain_library(), 1}.run(steps);
  for (const char* name : {"cuCtxSetCurrent",
                           "cuCtxGetId",
                           "cuStreamGetCtx",
                           "cuFuncGetParamInfo",
                           "cuKernelGetFunction",
                           "cuFuncGetName",
                           "cuFuncGetAttribute",
                           "cuPointerGetAttributes",
                           "cuMemGetAddressRange_v2",
                           "cuLaunchKernel",
                           "cuLaunchKernelEx",
                           "cuMemsetD32Async",
                           "cuMemcpyAsync",
                           "cuMemcpyDtoDAsync_v2",
                           "cuLaunchHostFunc",
                           "cuEventRecord",
                           "cuStreamWaitEvent",
                           "cuGraphCreate",
                           "cuGraphAddKernelNode_v2",
                           "cuGraphInstantiateWithFlags",
                           "cuGraphExecKernelNodeSetParams_v2",
                           "cuGraphLaunch"}) {
    for (const std::size_t number : {1, 2, 5, 40})
      EXPECT_EXIT(run_with_failure(name, number, expected, steps), testing::ExitedWithCode(0), "")
          << name << ' ' << number;
  }
}

}  // namespace
}  // namespace braid::test
