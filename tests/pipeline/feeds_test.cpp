// Sources and sinks, ratios, and what slots keep.
#include <algorithm>
#include <atomic>
#include <set>
#include <stdexcept>
#include <thread>

#include "pipeline/reference.hpp"
#include "support/folder.hpp"

namespace braid::test {
namespace {

using Feeds = OnBothDevices;
ON_BOTH_DEVICES(Feeds);

/// Gives the values a few at a time.
Source<Word> source_of(const Words& values, std::size_t most = 37) {
  return Source<Word>{[&values, most, at = std::size_t{0}](Span<Word> room) mutable {
    const std::size_t count = std::min({most, room.size(), values.size() - at});
    std::copy_n(values.data() + std::exchange(at, at + count), count, room.data());
    return count;
  }};
}

Sink<Word> sink_into(Words& values) {
  return Sink<Word>{[&values](Span<const Word> more) { values.insert(values.end(), more.begin(), more.end()); }};
}

Source<Word> endless() {
  return Source<Word>{[](Span<Word> room) { return std::ranges::fill(room, 1) - room.begin(); }};
}

TEST_P(Feeds, ThatQueueUpAndKeepARunningValueKeepTheirGraphsAndGiveTheSameResult) {
  constexpr std::size_t size = 16;
  constexpr std::size_t chunks = 200;
  const Words x = pattern(size * chunks);
  Words expected(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) expected[i] = mixed(mixed(x[i], i < size ? 0 : expected[i - size]), 1);

  std::atomic<std::size_t> recorded = 0;
  Words y;
  const Sink<Word> lagging{[&](Span<const Word> more) {
    while (recorded < std::min((y.size() / size) + 4, chunks)) std::this_thread::yield();
    y.insert(y.end(), more.begin(), more.end());
  }};
  Buffer<Word> carried = buffer_of(Words(size));
  GraphStats stats;
  Pipeline{device(), {.chunk_size = size, .mode = Mode::graphs}}.run(
      in(source_of(x)), out(lagging), [&](Chunk& chunk, Span<const Word> from, Span<Word> to) {
        if (from.empty()) return;
        combine(chunk.flow(), from, carried, to);
        stir(chunk.flow(), to, 1);
        chunk.flow().copy(to, carried);
        stats = chunk.flow().stats();
        ++recorded;
      });
  EXPECT_EQ(y, expected);
  EXPECT_GT(stats.replayed, chunks * 3 / 4);
}

TEST_P(Feeds, GiveWhatWholeArraysGiveForAnyLengthHaloAndDepth) {
  for (const Halo reach : {Halo{}, Halo{5, 0}, Halo{3, 7}, Halo{150, 130}}) {
    for (const std::size_t size : {0, 1, 63, 64, 65, 128, 700}) {
      for (const std::size_t depth : {1, 3}) {
        const Words x = pattern(size);
        Words y;
        int last_chunks = 0;
        const PipelineReport report = Pipeline{device(), {.chunk_size = 64, .depth = depth}}.run(
            with_halo(in(source_of(x)), reach.before, reach.after), out(sink_into(y)),
            [&](Chunk& chunk, Span<const Word> from, Span<Word> to) {
              last_chunks += chunk.is_last() ? 1 : 0;
              EXPECT_TRUE(chunk.total() == size || chunk.total() == unknown_length);
              StencilBody{reach}(chunk, from, to);
            });
        ASSERT_EQ(y, stencil_of(x, reach)) << size << " " << reach.before << " " << depth;
        EXPECT_EQ(report.size, size);
        EXPECT_EQ(last_chunks, size == 0 ? 0 : 1);
      }
    }
  }
}

TEST_P(Feeds, MixWithMemoryAndFilesInEveryMode) {
  const Folder folder;
  const Words x = pattern(300'000);
  for (const Mode mode : all_modes) {
    const Pipeline pipeline{device(), {.mode = mode}};
    Words y;
    pipeline.run(in(source_of(x, 50'000)), out(File<Word>{folder / "x"}), pass_on);
    pipeline.run(in(File<Word>{folder / "x"}), out(sink_into(y)), pass_on);
    EXPECT_TRUE(y == x);
    Words z(x.size());
    pipeline.run(in(source_of(x, 50'000)), out(z), pass_on);
    EXPECT_TRUE(z == x);
  }
}

TEST_P(Feeds, InPlaceOutputBesideASinkStillSeesTheOriginal) {
  const Halo reach{200, 3};
  Words x = pattern(1000);
  const Words expected = stencil_of(x, reach);
  Words y;
  Pipeline{device(), {.chunk_size = 64, .depth = 2}}.run(
      with_halo(in(x), reach.before, reach.after), out(x), out(sink_into(y)),
      [&](Chunk& chunk, Span<const Word> from, Span<Word> to, Span<Word> also) {
        StencilBody{reach}(chunk, from, to);
        chunk.flow().copy(to, also);
      });
  EXPECT_EQ(x, expected);
  EXPECT_EQ(y, expected);
}

TEST_P(Feeds, DeliverAChunkWhileTheSourceIsBlocked) {
  for (const Device& each : {device(), Device::host({.copy_engines = 1})}) {
    Signal delivered{each};
    int reads = 0;
    const Source<Word> source{[&](Span<Word> room) -> std::size_t {
      if (++reads == 1) return room.size();
      EXPECT_TRUE(delivered.comes());
      return 0;
    }};
    Pipeline{each, {.chunk_size = 16}}.run(in(source), out(Sink<Word>{[&](Span<const Word>) { delivered.raise(); }}),
                                           pass_on);
    EXPECT_EQ(reads, 2);
  }
}

TEST_P(Feeds, ASlowSinkHoldsTheSourceBack) {
  std::atomic<int> read = 0;
  std::atomic<int> delivered = 0;
  Signal never{device()};
  const Source<Word> source{[&](Span<Word> room) {
    EXPECT_LT(read - delivered, 3);
    return ++read > 20 ? 0 : room.size();
  }};
  const Sink<Word> sink{[&](Span<const Word>) {
    if (delivered == 0) std::ignore = never.stays_down();
    ++delivered;
  }};
  Pipeline{device(), {.chunk_size = 16, .depth = 3}}.run(in(source), out(sink), pass_on);
  EXPECT_EQ(delivered, 20);
}

TEST_P(Feeds, ALongRunInGraphsGivesTheSameResult) {
  const Words x = pattern(20'000);
  const Halo reach{3, 2};
  Words y;
  // By then each slot has a graph of its own.
  constexpr std::size_t settled_chunk = 25;
  GraphStats settled;
  GraphStats stats;
  Pipeline{device(), {.chunk_size = 64}}.run(with_halo(in(source_of(x)), reach.before, reach.after), out(sink_into(y)),
                                             [&](Chunk& chunk, Span<const Word> from, Span<Word> to) {
                                               StencilBody{reach}(chunk, from, to);
                                               stats = chunk.flow().stats();
                                               if (chunk.index() == settled_chunk) settled = stats;
                                             });
  EXPECT_TRUE(y == stencil_of(x, reach));
  EXPECT_GT(stats.replayed + stats.on_streams, 300);
  if (!device().is_gpu()) {
    EXPECT_EQ(stats.replayed - settled.replayed, (x.size() / 64) - settled_chunk);
    EXPECT_EQ(stats.patched, settled.patched);
  }
}

TEST_P(Feeds, ChunksShareAPatchedGraphIfTheirAddressesNeverComeBack) {
  constexpr std::size_t chunks = 100;
  const Words x = pattern(chunks);
  Buffer<Word> kept{device(), chunks};
  GraphStats stats;
  Pipeline{device(), {.chunk_size = 1}}.run(in(source_of(x)), [&](Chunk& chunk, Span<const Word> from) {
    chunk.flow().copy(from, kept.subspan(chunk.offset(), from.size()));
    stats = chunk.flow().stats();
  });
  EXPECT_EQ(contents(kept), x);
  EXPECT_EQ(stats.built, 1);
}

TEST_P(Feeds, StateCarriesFromChunkToChunk) {
  const Words x = pattern(1000);
  Buffer<unsigned long long> sum{device(), 1};
  unsigned long long total = 0;
  Pipeline{device(), {.chunk_size = 100}}.run(in(source_of(x)), [&](Chunk& chunk, Span<const Word> values) {
    if (chunk.index() == 0) chunk.flow().fill(sum, 0);
    add_up(chunk.flow(), values, sum);
    if (chunk.is_last()) chunk.flow().copy(sum, Span{&total, 1});
  });
  unsigned long long expected = 0;
  for (const Word value : x) expected += value;
  EXPECT_EQ(total, expected);
}

TEST_P(Feeds, EndOfInputFinishesWhatWasReadAndCancellationThrows) {
  const Folder folder;
  Cancellation flag;
  const auto body = [&](Chunk& chunk, Span<const Word> x, Span<Word> y) {
    if (chunk.index() == 9) flag.request();
    pass_on(chunk, x, y);
  };
  Pipeline{device(), {.chunk_size = 16, .end_of_input = &flag}}.run(in(endless()), out(File<Word>{folder / "kept"}),
                                                                    body);
  EXPECT_EQ(read_file<Word>(folder / "kept"), Words(160, 1));
  flag.reset();
  EXPECT_FALSE(flag.requested());
  const Pipeline cancelled{device(), {.chunk_size = 16, .cancellation = &flag}};
  EXPECT_TRUE(throws<Cancelled>([&] { cancelled.run(in(endless()), out(File<Word>{folder / "dropped"}), body); }));
  EXPECT_FALSE(std::filesystem::exists(folder / "dropped"));
}

TEST_P(Feeds, AFailureAnywhereEndsAnEndlessRunWithItsOwnError) {
  const Pipeline pipeline{device(), {.chunk_size = 16}};
  const Sink<Word> quiet{[](Span<const Word>) {}};
  int calls = 0;
  const Sink<Word> failing{[&](Span<const Word>) {
    if (++calls == 5) throw std::range_error{"sink"};
  }};
  EXPECT_TRUE(throws<std::range_error>([&] { pipeline.run(in(endless()), out(failing), pass_on); }, {"sink"}));
  EXPECT_EQ(calls, 5);
  const Source<Word> broken{[](Span<Word>) -> std::size_t { throw std::range_error{"source"}; }};
  EXPECT_TRUE(throws<std::range_error>([&] { pipeline.run(in(broken), out(quiet), pass_on); }, {"source"}));
  const Source<Word> boastful{[](Span<Word>) { return -1; }};
  EXPECT_TRUE(throws<UsageError>([&] { pipeline.run(in(boastful), out(quiet), pass_on); }, {"returned -1", "16"}));

  Words y;
  const auto body = [](Chunk& chunk, Span<const Word> from, Span<Word> to) {
    if (chunk.index() == 6) chunk.flow().named("bad").host([] { throw std::range_error{"step"}; }, writes(to));
    pass_on(chunk, from, to);
  };
  EXPECT_TRUE(throws<CallableError>([&] { pipeline.run(in(endless()), out(sink_into(y)), body); }, {"\"bad\""}));
  EXPECT_EQ(y.size(), 6 * 16);
}

TEST_P(Feeds, SourcesOfUnequalLengthAreRefused) {
  const Pipeline pipeline{device(), {.chunk_size = 16}};
  const auto body = [](Chunk&, auto...) {};
  for (const std::size_t other : {0, 31, 32, 50, 64}) {
    const Words x = pattern(40);
    const Words y = pattern(other);
    const auto refused = [&](auto... arrays) {
      return throws<UsageError>([&] { pipeline.run(arrays..., body); }, {"one length"});
    };
    EXPECT_TRUE(refused(in(source_of(x)), in(source_of(y)))) << other;
    EXPECT_TRUE(refused(in(source_of(y)), with_halo(in(source_of(x)), 0, 20))) << other;
    EXPECT_TRUE(refused(in(source_of(x)), in(y))) << other;
  }
}

/// Each group of three gives its first element twice.
void two_for_three(Chunk& chunk, Span<const Word> x, Span<Word> y) {
  for (std::size_t i = 0; i < y.size(); ++i) chunk.flow().copy(x.subspan(i / 2 * 3, 1), y.subspan(i, 1));
}

TEST_P(Feeds, AnOutputMayBeARatioOfTheInputInMemoryAFileOrASink) {
  const Folder folder;
  for (const std::size_t size : {2, 36, 37, 47}) {
    for (const bool round_up : {false, true}) {
      const Ratio ratio{2, 3, round_up};
      Words x = pattern(size);
      Words expected((size + (round_up ? 2 : 0)) / 3 * 2);
      for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = x[i / 2 * 3];
      for (const std::size_t chunk_size : {0, 12}) {
        const Pipeline pipeline{device(), {.chunk_size = chunk_size}};
        Words in_memory(expected.size());
        Words sunk;
        pipeline.run(in(x), with_ratio(out(in_memory), ratio), two_for_three);
        pipeline.run(in(x), with_ratio(out(File<Word>{folder / "y"}), ratio), two_for_three);
        pipeline.run(in(source_of(x)), with_ratio(out(sink_into(sunk)), ratio), two_for_three);
        EXPECT_EQ(in_memory, expected);
        EXPECT_EQ(read_file<Word>(folder / "y"), expected);
        EXPECT_EQ(sunk, expected);
      }
    }
  }
}

TEST_P(Feeds, ALongerOutputMayOverwriteItsInput) {
  Words memory = pattern(400);
  Words expected(400);
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = memory[i / 4];
  Pipeline{device(), {.chunk_size = 8, .depth = 2}}.run(in(Span{memory}.subspan(0, 100)),
                                                        with_ratio(out(memory), {4, 1}),
                                                        [](Chunk& chunk, Span<const Word> x, Span<Word> y) {
                                                          for (std::size_t i = 0; i < y.size(); ++i)
                                                            chunk.flow().copy(x.subspan(i / 4, 1), y.subspan(i, 1));
                                                        });
  EXPECT_EQ(memory, expected);
}

TEST_P(Feeds, RatiosThatCannotWorkAreRefused) {
  Words x(30);
  Words y(21);
  const auto refused = [](const PipelineOptions& options, const char* cause, auto... arrays) {
    return throws<UsageError>([&] { Pipeline{device(), options}.run(arrays..., [](Chunk&, auto...) {}); }, {cause});
  };
  EXPECT_TRUE(refused({}, "21 elements, but its ratio makes 20 of 30", in(x), with_ratio(out(y), {2, 3})));
  EXPECT_TRUE(refused({}, "a 0 in it", in(x), with_ratio(out(y), {2, 0})));
  EXPECT_TRUE(refused({}, "is read", in(x), with_ratio(in(y), {7, 10})));
  EXPECT_TRUE(refused({.chunk_size = 16}, "no multiple", in(x), with_ratio(out(y), {7, 10})));
  EXPECT_TRUE(refused({}, "use a Sink", in(endless()), with_ratio(out(y), {7, 10})));
  EXPECT_TRUE(refused({}, "max_pinned_bytes", in(endless()), with_ratio(out(sink_into(y)), {SIZE_MAX, 1})));
  EXPECT_TRUE(refused({}, "max_pinned_bytes", with_halo(in(endless()), SIZE_MAX, SIZE_MAX)));
  EXPECT_TRUE(refused({}, "takes its length", out(sink_into(y))));
}

TEST_P(Feeds, EachSlotIsSetUpOnceAndNeverSharedByChunksInFlight) {
  struct Plan {
    explicit Plan(std::atomic<int>& count) : alive(&count) { ++count; }
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;
    ~Plan() {
      EXPECT_FALSE(busy);
      --*alive;
    }
    std::atomic<int>* alive;
    bool busy = false;
  };
  std::atomic<int> alive = 0;
  std::set<const void*> made;
  const Words x = pattern(1000);
  Pipeline{device(), {.chunk_size = 16, .depth = 3}}.run(in(x), [&](Chunk& chunk, Span<const Word>) {
    const auto make = [&] { return Plan{alive}; };
    Plan& plan = chunk.per_slot(make);
    made.insert({&plan, &chunk.per_slot(make)});
    EXPECT_EQ(chunk.slot(), chunk.index() % 3);
    EXPECT_EQ(chunk.capacity(), 16);
    EXPECT_FALSE(std::exchange(plan.busy, true));
    chunk.flow().host([&plan] { plan.busy = false; });
  });
  EXPECT_EQ(made.size(), 6);
  EXPECT_EQ(alive, 0);
}

}  // namespace
}  // namespace braid::test
