// Submitted steps, and the caller's own work in the legacy default stream.
#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include "faults/lasting_device.hpp"
#include "support/fixtures.hpp"

namespace braid::test {
namespace {

class PlainCalls : public OnBothDevices {
 protected:
  static Stream legacy() { return Stream::legacy_default(device()); }
  /// Takes long enough that unordered work would very likely overtake it.
  static void dawdle(const Stream& stream) {
    stream.call([] { std::this_thread::sleep_for(std::chrono::milliseconds{20}); });
  }
};
ON_BOTH_DEVICES(PlainCalls);

TEST_P(PlainCalls, TakeTurnsWithSubmitsInEveryMode) {
  for (const Mode mode : all_modes) {
    Buffer<Word> x = buffer_of({0});
    Word expected = 0;
    Flow flow{device(), {mode}};
    for (Word round = 0; round < 30; ++round) {
      if (round % 10 == 5) dawdle(legacy());
      stir(legacy(), x, round);
      stir(flow, x, 100);
      stir(flow, x, 200);
      flow.submit();
      expected = mixed(mixed(mixed(expected, round), 100), 200);
    }
    EXPECT_EQ(contents(x), Words{expected}) << static_cast<int>(mode);
  }
}

TEST_P(PlainCalls, ComeBeforeHostStepsAndStagedCopiesOfAnyBatch) {
  PinnedBuffer<Word> x{device(), 1};
  Buffer<Word> large{device(), std::size_t{1} << 20U};
  Words downloaded(large.size());
  Word seen = 0;
  Flow flow{device()};
  flow.fill(x, 0);
  flow.fill(large, 0);
  flow.submit();
  dawdle(legacy());
  stir(legacy(), x, 1);
  stir(legacy(), large, 2);
  flow.host([&seen](const Word* value) { seen = *value; }, in(x));
  flow.copy(large, downloaded);
  flow.wait();
  EXPECT_EQ(seen, mixed(0, 1));
  EXPECT_EQ(downloaded.back(), mixed(0, 2));
}

TEST_P(PlainCalls, ComeBeforeCopiesOfPinnedMemoryOfAnySize) {
  for (const Mode mode : {Mode::automatic, Mode::serial}) {
    Flow flow{device(), {mode}};
    for (const std::size_t size : {1, 32, 1024, 4096, 8192, 16'384, 16'385, 65'536}) {
      PinnedBuffer<Word> source{device(), size};
      std::ranges::fill(source, 0);
      Buffer<Word> x{device(), size};
      Signal go{device()};
      hold(legacy(), go);
      const std::jthread releaser{[&go] {
        std::this_thread::sleep_for(std::chrono::milliseconds{5});
        go.raise();
      }};
      stir(legacy(), source, 1);
      flow.copy(source, x);
      flow.wait();
      EXPECT_TRUE(contents(x) == Words(size, mixed(0, 1))) << size;
    }
  }
}

TEST_P(PlainCalls, ComeBeforeAShortUploadByAStepOrByItsCallableInEachBatch) {
  // The host device cannot run such callables, nor does it read a source too soon.
  const LastingDevice like_a_gpu;
  like_a_gpu.backend->read_short_sources_at_the_call();
  const Device on = device().is_gpu() ? device() : like_a_gpu.device();
  const Stream default_stream = Stream::legacy_default(on);
  PinnedBuffer<Word> source{on, 1};
  Word expected = source[0] = 0;
  Buffer<Word> x{on, 1};
  const auto upload = [on](NativeStream stream, const Word* from, Word* to) {
    Stream::borrow(on, stream).copy(Span{from, 1}, Span{to, 1});
  };
  Flow flow{on};
  for (const bool by_callable : {false, false, true, true}) {
    Signal go{on};
    hold(default_stream, go);
    const std::jthread releaser{[&go] {
      std::this_thread::sleep_for(std::chrono::milliseconds{5});
      go.raise();
    }};
    stir(default_stream, source, 1);
    by_callable ? flow.on_stream(upload, in(source), out(x)) : flow.copy(source, x);
    flow.wait();
    expected = mixed(expected, 1);
    EXPECT_EQ(flow.read(x), expected) << by_callable;
    on.synchronize();
  }
}

TEST_P(PlainCalls, AShortUploadInTheLegacyStreamWaitsForAnyKindOfStepThatWritesItsPinnedSource) {
  const LastingDevice like_a_gpu;
  like_a_gpu.backend->read_short_sources_at_the_call();
  const Device on = device().is_gpu() ? device() : like_a_gpu.device();
  PinnedBuffer<Word> pinned{on, 1};
  const Span<Word> bare{pinned.data(), 1};
  Buffer<Word> seven{on, 1};
  const Words pageable{7};
  on.copy(pageable, seven);
  Buffer<Word> x{on, 1};
  const Stream gate{on};
  const auto download = [on, from = Span<Word>{seven}, bare](NativeStream stream) {
    Stream::borrow(on, stream).copy(from, bare);
  };
  const std::vector<std::pair<std::function<void(Flow&)>, Word>> writers = {
      {[&](Flow& flow) { stir(flow, pinned, 1); }, mixed(0, 1)},
      {[&](Flow& flow) { stir(flow, bare, 1); }, mixed(0, 1)},
      {[&](Flow& flow) { stir_undeclared(flow, bare, 1); }, mixed(0, 1)},
      {[&](Flow& flow) { stir_hidden(flow, bare, 1); }, mixed(0, 1)},
      {[&](Flow& flow) { flow.copy(seven, pinned); }, 7},
      {[&](Flow& flow) { flow.copy(pageable, pinned); }, 7},
      {[&](Flow& flow) { flow.fill(pinned, 7); }, 7},
      {[&](Flow& flow) { flow.on_stream(download); }, 7},
      {[&](Flow& flow) {
         flow.on_stream([&pinned, on](NativeStream stream,
                                      const Word* from) { Stream::borrow(on, stream).copy(Span{from, 1}, pinned); },
                        in(seven));
       },
       7}};
  for (std::size_t kind = 0; kind < writers.size(); ++kind) {
    Flow flow{on};
    // The later batches are graphs, and then repeat a model.
    for (int round = 0; round < 14; ++round) {
      pinned[0] = 0;
      Signal go{on};
      on.synchronize();
      const std::jthread releaser{[&go] {
        std::this_thread::sleep_for(std::chrono::milliseconds{3});
        go.raise();
      }};
      hold(gate, go);
      flow.after(gate);
      flow.submit();
      flow.copy(seven, x);
      writers[kind].first(flow);
      flow.submit();
      Stream::legacy_default(on).copy(pinned, x);
      Words uploaded{0};
      on.copy(x, uploaded);
      ASSERT_EQ(uploaded[0], writers[kind].second) << kind << ' ' << round;
    }
  }
}

TEST_P(PlainCalls, AShortUploadInTheLegacyStreamWaitsForAStepThatWasIssuedLate) {
  const LastingDevice like_a_gpu;
  like_a_gpu.backend->read_short_sources_at_the_call();
  const Device on = device().is_gpu() ? device() : like_a_gpu.device();
  PinnedBuffer<Word> pinned{on, 1};
  pinned[0] = 0;
  Buffer<Word> x{on, 1};
  Buffer<Word> y{on, 1};
  Words pageable{7};
  on.copy(pageable, x);
  Signal go{on};
  Flow flow{on};
  flow.copy(x, pageable);
  hold(flow, go, writes(x));
  flow.copy(x, pinned);
  on.synchronize();
  flow.wait(pageable);
  Stream::legacy_default(on).copy(pinned, y);
  go.raise();
  on.copy(y, pageable);
  EXPECT_EQ(pageable, Words{7});
}

TEST_P(PlainCalls, AShortUploadInTheLegacyStreamWaitsForAnUntrackedWriteToWhatAStepDeclaresAsRead) {
  const LastingDevice like_a_gpu;
  like_a_gpu.backend->read_short_sources_at_the_call();
  const Device on = device().is_gpu() ? device() : like_a_gpu.device();
  Buffer<int> x{on, 1};
  Signal go{on};
  Signal written{on};
  Flow flow{on};
  on.synchronize();
  hold(flow, go, writes(x));
  raise(flow, written, writes(x));
  flow.submit();
  Stream::legacy_default(on).copy(written.flag(), x);
  go.raise();
  std::vector<int> uploaded{0};
  on.copy(x, uploaded);
  EXPECT_EQ(uploaded[0], 1);
}

TEST_P(PlainCalls, AShortCopyOfTheDevicesWaitsForTheStepThatWritesItsPinnedSource) {
  PinnedBuffer<Word> source{device(), 1};
  source[0] = 0;
  Buffer<Word> x{device(), 1};
  Signal go{device()};
  Flow flow{device()};
  hold(flow, go, writes(source));
  const std::jthread releaser{[&go] {
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    go.raise();
  }};
  stir(flow, source, 1);
  flow.submit();
  device().copy(source, x);
  EXPECT_EQ(contents(x), Words{mixed(0, 1)});
}

TEST_P(PlainCalls, WaitForSubmittedCopiesAndFillsOfHostMemory) {
  for (const std::size_t size : {std::size_t{3}, (std::size_t{7} << 20U) + 3}) {
    const Words source = pattern(size);
    Words downloaded(size);
    Words copied(size);
    Words filled(size);
    Buffer<Word> x{device(), size};
    Flow flow{device()};
    dawdle(legacy());
    flow.copy(lend(source), x);
    flow.copy(x, downloaded);
    flow.copy(downloaded, copied);
    flow.fill(filled, 7);
    flow.submit();
    legacy().memset(x, 0);
    device().synchronize();
    EXPECT_TRUE(copied == source) << size;
    EXPECT_EQ(filled.back(), 7);
    EXPECT_EQ(contents(x.subspan(size - 1, 1)), Words{0});
  }
}

TEST_P(PlainCalls, WaitForALongCopyOfRectangles) {
  constexpr std::size_t width = 1000;
  constexpr std::size_t height = 4500;
  const Words source = pattern((width + 3) * height);
  Words result(source.size());
  Buffer<Word> x{device(), width * height};
  Flow flow{device()};
  flow.copy(lend(Rect{source, width, height, width + 3}), x);
  flow.copy(x, Rect{result, width, height, width + 3});
  flow.submit();
  device().synchronize();
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < source.size(); ++i)
    wrong += result[i] != (i % (width + 3) < width ? source[i] : 0) ? 1 : 0;
  EXPECT_EQ(wrong, 0U);
}

TEST_P(PlainCalls, DoNotMakeAHostStepWaitForOtherSteps) {
  const Token token;
  Flow flow{device()};
  Signal go{device()};
  hold(flow, go, writes(token));
  flow.submit();
  flow.host([&go] { go.raise(); });
  flow.submit();
  EXPECT_TRUE(go.comes());
}

}  // namespace
}  // namespace braid::test
