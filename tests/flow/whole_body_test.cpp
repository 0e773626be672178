// A loop's whole body as one `on_stream` step, and its scratch memory, on a host device that runs such steps.
#include <braid/detail/workspace.hpp>
#include <cstdlib>
#include <functional>
#include <set>
#include <thread>

#include "base/sanitizers.hpp"
#include "base/threads.hpp"
#include "faults/lasting_device.hpp"
#include "support/fixtures.hpp"

namespace braid::test {
namespace {

class WholeBody : public testing::Test {
 protected:
  WholeBody() { device.copy(Words{0, 0}, x); }

  /// Stirs the first word so many times.
  auto body(int launches, Word salt) {
    for (int i = 0; i < launches; ++i) expected = mixed(expected, salt);
    return [this, launches, salt](NativeStream native) {
      const Stream stream = Stream::borrow(device, native);
      if (waits) stream.synchronize();
      for (int i = 0; i < launches; ++i) stir(stream, {x.data(), 1}, salt);
    };
  }

  template <class Record>
  GraphStats run(const Record& record) {
    Flow flow{device};
    for (Word round = 0; round < 20; ++round) {
      record(flow, round);
      flow.submit();
    }
    EXPECT_EQ(flow.read(x), expected);
    return flow.stats();
  }

  /// After each of the batches from the fourth on, and after a `read`.
  template <class Record>
  void expect_reason(const std::string& part, const Record& record) {
    Flow flow{device};
    for (Word round = 0; round < 12; ++round) {
      record(flow);
      flow.wait();
      const std::string why = flow.stats().why_on_streams;
      EXPECT_TRUE(round < 3 || why.find(part) != std::string::npos) << round << ": " << why;
    }
    EXPECT_EQ(flow.stats().replayed, 0);
    EXPECT_EQ(flow.read(x), expected);
    EXPECT_NE(flow.stats().why_on_streams.find(part), std::string::npos) << flow.stats().why_on_streams;
  }

  /// Moves `value` to `to` through workspace of so many bytes, and returns where that was.
  Word* pass_through(NativeStream native, std::size_t bytes, Word value, Word* to, Signal* pause = nullptr) const {
    const Stream stream = Stream::borrow(device, native);
    auto* scratch = static_cast<Word*>(detail::take_workspace(native, bytes));
    stream.memset(Span{scratch, 1}, 0);
    stir(stream, {scratch, 1}, value);
    if (pause != nullptr) hold(stream, *pause);
    stream.copy(Span{scratch, 1}, Span{to, 1});
    detail::return_workspace(scratch);
    return scratch;
  }

  LastingDevice lasting;
  Device device = lasting.device();
  Buffer<Word> x{device, 2};
  Word expected = 0;
  bool waits = false;
};

TEST_F(WholeBody, AloneInItsBatchAndWithNoDeclarationsItBecomesAPatchedGraph) {
  const GraphStats stats = run([&](Flow& flow, Word round) { flow.on_stream(capturable(body(5, round))); });
  EXPECT_EQ(stats.built, 1);
  EXPECT_EQ(stats.patched, 17);
}

TEST_F(WholeBody, ItMayChangeItsNumberOfLaunches) {
  const GraphStats stats =
      run([&](Flow& flow, Word round) { flow.on_stream(capturable(body(round < 10 ? 5 : 6, round))); });
  EXPECT_EQ(stats.built, 2);
  EXPECT_NE(stats.why_built.find("cannot patch"), std::string::npos);
}

TEST_F(WholeBody, BodiesBehindOneFunctionTypeEachGetTheirOwnGraphAndVerdict) {
  using Body = std::function<void(NativeStream)>;
  const Body waiting = [&](NativeStream native) { Stream::borrow(device, native).synchronize(); };
  const GraphStats stats = run([&](Flow& flow, Word round) {
    flow.on_stream(capturable(Body{body(5, round)}));
    flow.on_stream(capturable(Body{[work = body(3, round)](NativeStream stream) { work(stream); }}));
    flow.on_stream(capturable(waiting));
  });
  EXPECT_EQ(stats.built, 2);
  EXPECT_EQ(stats.patched, 2 * 17);
}

TEST_F(WholeBody, AFunctionIsNotCapturedAtItsFirstCallsBecauseAnotherWas) {
  static detail::DeviceState* state = nullptr;
  static int captured = 0;
  state = lasting.state;
  captured = 0;
  using Function = void (*)(NativeStream);
  const Function first = [](NativeStream /*stream*/) {};
  const Function second = [](NativeStream stream) { captured += state->graphs().capture_of(stream) ? 1 : 0; };
  Flow flow{device};
  for (const Function function : {first, first, second, second}) {
    flow.on_stream(capturable(function));
    flow.on_stream(capturable(std::function<void(NativeStream)>{function}));
  }
  flow.wait();
  EXPECT_EQ(captured, 0);
}

TEST_F(WholeBody, ALaterCopySeesWhatItWritesOnTheHost) {
  static Word global = 0;
  run([&](Flow& flow, Word round) {
    flow.on_stream(capturable([work = body(2, 1), round](NativeStream stream) {
      work(stream);
      global = round;
    }));
    flow.copy(Span{&global, 1}, x.subspan(0, 1));
    expected = round;
  });
}

TEST_F(WholeBody, ItSeesTheCallersVariablesAsTheyAreWhenItIsRecorded) {
  static Word global = 0;
  Buffer<int> stop{device, 1};
  for (const Mode mode : all_modes) {
    Flow flow{device, {mode}};
    flow.fill(stop, 0);
    for (Word round = 0; round < 24; ++round) {
      Word local = global = round;
      const auto reads_both = [&](NativeStream native) {
        stir(Stream::borrow(device, native), {x.data(), 1}, local + global);
      };
      if (round >= 12) flow.host([] {}, reads(stop));
      if (round % 3 == 0) flow.on_stream(reads_both);
      if (round % 3 == 1) flow.on_stream(capturable(reads_both));
      if (round % 3 == 2) flow.repeat_until(stop, 1, [&] { flow.on_stream(capturable(reads_both)); });
      local = global = 1000;
      flow.submit();
      expected = mixed(expected, 2 * round);
    }
    EXPECT_EQ(flow.read(x), expected) << static_cast<int>(mode);
  }
}

TEST_F(WholeBody, InAPipelineItMayReferToItsChunk) {
  const Words source = pattern(100);
  Words result(source.size());
  Pipeline{device, {.chunk_size = 8}}.run(
      in(source), out(result), [&](Chunk& chunk, Span<const Word> from, Span<Word> to) {
        chunk.flow().on_stream(capturable([&](NativeStream native) { Stream::borrow(device, native).copy(from, to); }));
      });
  EXPECT_EQ(result, source);
}

TEST_F(WholeBody, WithADeclarationOrAKeyOrWhenKeptItWaitsForItsSubmit) {
  static int calls = 0;
  calls = 0;
  const auto count = [](NativeStream /*stream*/) { ++calls; };
  Flow flow{device};
  flow.on_stream(count, reads(x));
  flow.on_stream(count, untracked());
  flow.on_stream(capturable(count, 0));
  const FixedBatch fixed = flow.keep([&] { flow.on_stream(count); });
  EXPECT_EQ(calls, 0);
  flow.replay(fixed).wait();
  EXPECT_EQ(calls, 4);
}

TEST_F(WholeBody, ACopyInTheDefaultStreamThatComesOnlyNowAndThenStaysInOrder) {
#ifdef BRAID_TSAN
  GTEST_SKIP() << "the sanitizer has a thread of its own, so this one is never alone";
#endif
  // In a process of its own, where no other test has left a thread.
  const auto copy_late = [&] {
    Word seen = 0;
    Flow flow{device};
    for (Word round = 0; round <= 10; ++round) {
      while (!detail::is_only_active_thread()) std::this_thread::yield();
      flow.on_stream(capturable([&, work = body(2, round)](NativeStream stream) {
        work(stream);
        if (round == 10) device.copy(x.subspan(0, 1), Span{&seen, 1});
      }));
      flow.wait();
    }
    std::_Exit(seen == expected && flow.stats().patched > 0 ? 0 : 1);
  };
  EXPECT_EXIT(copy_late(), testing::ExitedWithCode(0), "");
}

TEST(Threads, OneThatStartsIsNoticedByTheirNumber) {
  const auto start_one = [] {
    const bool was_alone = detail::is_only_active_thread() && detail::is_still_only_active_thread();
    const std::jthread other{[](const std::stop_token& stop) {
      while (!stop.stop_requested()) std::this_thread::yield();
    }};
    std::_Exit(was_alone && !detail::is_still_only_active_thread() ? 0 : 1);
  };
  EXPECT_EXIT(start_one(), testing::ExitedWithCode(0), "");
}

TEST_F(WholeBody, StatsSayWhyItStaysOnStreams) {
  expect_reason("too few steps", [&](Flow& flow) { flow.on_stream(capturable(body(1, 1))); });
  expect_reason("\"body\" " + line() + " is not marked", [&](Flow& flow) { flow.named("body").on_stream(body(5, 1)); });
  expect_reason(line() + " runs on the host", [&](Flow& flow) { flow.host([] {}), flow.fill(x.subspan(1, 1), 0); });
  Word seen = 0;
  expect_reason(line(2) + " copies pageable memory", [&](Flow& flow) {
    flow.fill(x.subspan(1, 1), 0);
    flow.copy(x.subspan(1, 1), Span{&seen, 1});
    flow.submit();
  });
  waits = true;
  expect_reason(line() + " could not be captured", [&](Flow& flow) { flow.on_stream(capturable(body(5, 1))); });
}

TEST_F(WholeBody, WorkspaceIsReusedInEveryModeAndGoesWithItsFlow) {
  const std::size_t before = device.memory_use().device_bytes;
  for (const Mode mode : all_modes) {
    std::set<Word*> places;
    Flow flow{device, {mode}};
    for (Word round = 0; round < 50; ++round) {
      flow.on_stream(capturable([&, round](NativeStream stream) {
        void* beside = detail::take_workspace(stream, 64);
        places.insert(pass_through(stream, 64, round, x.data()));
        EXPECT_FALSE(places.contains(static_cast<Word*>(beside)));
      }));
      flow.submit();
    }
    EXPECT_EQ(flow.read(x), mixed(0, 49));
    // One for the stream, and one for the graph.
    EXPECT_LE(places.size(), 2);
    EXPECT_EQ(flow.stats().replayed > 40, mode == Mode::automatic || mode == Mode::graphs);
  }
  EXPECT_EQ(device.memory_use().device_bytes, before);
}

TEST_F(WholeBody, WorkspaceThatIsOutgrownLastsForTheWorkInFlightAndNoLonger) {
  for (const Mode mode : {Mode::streams, Mode::graphs}) {
    Flow flow{device, {mode}};
    Signal go{device};
    const std::size_t before = device.memory_use().device_bytes;
    for (const std::size_t bytes : {1024, 2048, 4096}) {
      flow.on_stream(capturable([&, bytes](NativeStream stream) { pass_through(stream, bytes, 1, x.data(), &go); }));
      flow.submit();
    }
    EXPECT_EQ(device.memory_use().device_bytes - before, 1024 + 2048 + 4096);
    go.raise();
    flow.wait();
    EXPECT_EQ(device.memory_use().device_bytes - before, mode == Mode::graphs ? 4096 : 0);
  }
}

TEST_F(WholeBody, IndependentStepsNeverUseOneWorkspaceAtOnce) {
  // In graphs the second batch is the first launch of a new executable, and in another stream.
  for (const Mode mode : {Mode::streams, Mode::graphs}) {
    Flow flow{device, {mode}};
    Signal go{device};
    Signal open{device};
    Signal ended{device};
    open.raise();
    for (const Word i : {0, 1}) {
      Signal* pause = i == 0 ? &go : &open;
      const auto step = [this, pause](NativeStream stream, Word* to, Word value) {
        pass_through(stream, 64, value, to, pause);
      };
      flow.on_stream(capturable(step), out(x.subspan(i, 1)), i, untracked());
      flow.submit();
    }
    raise(flow, ended, reads(x.subspan(1, 1)));
    flow.submit();
    EXPECT_TRUE(mode == Mode::streams ? ended.comes() : ended.stays_down());
    go.raise();
    EXPECT_EQ(flow.read(x, 0), mixed(0, 0));
    EXPECT_EQ(flow.read(x, 1), mixed(0, 1));
  }
}

TEST_F(WholeBody, WorkspaceIsOnlyForAStepsOwnStream) {
  const Stream other{device};
  EXPECT_TRUE(throws<UsageError>([&] { detail::take_workspace(other.native(), 1); }, {"on_stream"}));
  Flow flow{device};
  flow.on_stream([&](NativeStream /*given*/) { detail::take_workspace(other.native(), 1); });
  EXPECT_TRUE(throws<CallableError>([&] { flow.wait(); }, {"the stream that it was given"}));
}

}  // namespace
}  // namespace braid::test
