// Seeded random programs must give what running their steps one at a time gives.
#include <algorithm>
#include <array>
#include <random>

#include "support/fixtures.hpp"

namespace braid::test {
namespace {

using RandomPrograms = OnBothDevices;
ON_BOTH_DEVICES(RandomPrograms);

constexpr std::size_t arena_size = 2048;

/// Writes each step to a flow, and does it at once to a model of the same memory.
class RandomProgram {
 public:
  RandomProgram(Device device, const FlowOptions& options)
      : random_(options.seed),
        device_(device, arena_size),
        pinned_(device, arena_size),
        ordinary_(arena_size),
        flow_(device, options) {
    for (const Arena arena : {on_device, pinned, ordinary}) {
      model_.at(arena) = pattern(arena_size, arena);
      device.copy(model_.at(arena), real({arena, 0, arena_size}));
    }
  }

  void add_step() {
    using Step = void (RandomProgram::*)();
    constexpr std::array<Step, 12> steps{&RandomProgram::kernel,    &RandomProgram::kernel,    &RandomProgram::join,
                                         &RandomProgram::copy,      &RandomProgram::copy,      &RandomProgram::fill,
                                         &RandomProgram::host_step, &RandomProgram::rectangle, &RandomProgram::log,
                                         &RandomProgram::temporary, &RandomProgram::submit,    &RandomProgram::look};
    (this->*steps.at(below(steps.size())))();
  }

  /// Writes one random batch again and again. Its values change each time, and now and then a range
  /// moves or a step comes or goes.
  void add_repeated_batches(int batches) {
    const std::uint64_t batch_seed = random_();
    const std::size_t steps = 3 + below(12);
    for (int batch = 0; batch < batches; ++batch) {
      std::mt19937_64 outer = std::exchange(random_, std::mt19937_64{batch_seed});
      shift_ = outer() % 3 == 0 ? outer() % 200 : 0;
      nudge_one_in_ = outer() % 4 == 0 ? 10 : 0;
      in_repeated_batch_ = true;
      const std::size_t count = steps + (outer() % 8 == 0 ? 1 : 0);
      for (std::size_t step = 0; step < count; ++step) add_step();
      flow_.submit();
      random_ = outer;
    }
  }

  [[nodiscard]] GraphStats stats() const { return flow_.stats(); }

  void finish() {
    flow_.wait();
    for (const Arena arena : {on_device, pinned, ordinary}) {
      Words actual(arena_size);
      flow_.device().copy(real({arena, 0, arena_size}), actual);
      EXPECT_TRUE(actual == model_.at(arena)) << "arena " << int{arena};
    }
    EXPECT_EQ(log_, model_log_);
  }

 private:
  enum Arena : std::uint8_t { on_device, pinned, ordinary };
  struct Part {
    Arena arena;
    std::size_t offset;
    std::size_t size;

    [[nodiscard]] bool meets(const Part& other) const {
      return arena == other.arena && offset < other.offset + other.size && other.offset < offset + size;
    }
  };

  std::size_t below(std::size_t bound) { return random_() % bound; }
  Word salt() { return static_cast<Word>(changes_() % 2 == 0 ? changes_() : 5); }
  Part part(Arena arena, std::size_t size) {
    const std::size_t nudge = nudge_one_in_ != 0 && changes_() % nudge_one_in_ == 0 ? changes_() % 300 : 0;
    return {arena, std::min(below(arena_size - size + 1) + shift_ + nudge, arena_size - size), size};
  }
  Part part(Arena arena) { return part(arena, below(400)); }
  Arena any() { return static_cast<Arena>(below(3)); }
  Arena addressable() { return below(4) == 0 ? pinned : on_device; }
  Arena on_host() { return below(2) == 0 ? pinned : ordinary; }

  Span<Word> real(const Part& part) {
    const std::array<Span<Word>, 3> arenas{device_, pinned_, ordinary_};
    return arenas.at(part.arena).subspan(part.offset, part.size);
  }
  Span<Word> model(const Part& part) { return Span{model_.at(part.arena)}.subspan(part.offset, part.size); }
  static void stir_now(Span<Word> values, Word by) {
    for (Word& value : values) value = mixed(value, by);
  }

  void kernel() {
    const Part x = part(addressable());
    const Word by = salt();
    stir(flow_, real(x), by);
    stir_now(model(x), by);
  }

  void join() {
    const Part z = part(on_device);
    const Part x = part(addressable(), z.size);
    const Part y = part(on_device, z.size);
    if (z.meets(x) || z.meets(y)) return;
    combine(flow_, real(x), real(y), real(z));
    std::ranges::transform(model(x), model(y), model(z).begin(), mixed);
  }

  void copy() {
    const Part from = part(any());
    const Part to = part(any(), from.size);
    if (from.meets(to)) return;
    flow_.copy(real(from), real(to));
    std::ranges::copy(model(from), model(to).begin());
  }

  void fill() {
    const Part x = part(any());
    const Word value = below(2) == 0 ? 0 : salt();
    flow_.fill(real(x), value);
    std::ranges::fill(model(x), value);
  }

  void host_step() {
    const Part x = part(on_host());
    const Word by = salt();
    flow_.host([](Word* values, std::size_t size, Word with) { stir_now({values, size}, with); }, inout(real(x)),
               x.size, by);
    stir_now(model(x), by);
  }

  void rectangle() {
    constexpr std::size_t pitch = 64;
    const std::size_t width = 1 + below(pitch);
    const std::size_t height = 1 + below(8);
    const Part whole = part(on_device, pitch * height);
    const Part rows = part(on_host(), width * height);
    const Rect rect{real(whole), width, height, pitch};
    const Word by = salt();
    stir(flow_, rect, by);
    flow_.copy(rect, real(rows));
    for (std::size_t row = 0; row < height; ++row) {
      const Span<Word> values = model(whole).subspan(row * pitch, width);
      stir_now(values, by);
      std::ranges::copy(values, &model(rows)[row * width]);
    }
  }

  void log() {
    const Word entry = salt();
    flow_.host([this, entry] { log_.push_back(entry); }, writes(log_token_));
    model_log_.push_back(entry);
  }

  void temporary() {
    const Part from = part(any(), 100);
    const Part to = part(any(), 100);
    Buffer<Word> scratch = below(2) == 0 ? flow_.temporary<Word>(100) : Buffer<Word>{flow_.device(), 100};
    flow_.copy(real(from), scratch);
    stir(flow_, scratch, 1);
    flow_.copy(scratch, real(to));
    Words values(model(from).begin(), model(from).end());
    stir_now(values, 1);
    std::ranges::copy(values, model(to).begin());
  }

  void submit() {
    if (in_repeated_batch_) return;
    const Ticket ticket = flow_.submit();
    if (below(4) == 0) std::exchange(held_, ticket).wait();
  }

  /// The caller reads part of the host's memory, and changes it, in the middle of things.
  void look() {
    if (below(4) != 0) return;
    const Part x = part(on_host());
    flow_.wait(real(x));
    EXPECT_TRUE(std::ranges::equal(real(x), model(x)));
    stir_now(real(x), 9);
    stir_now(model(x), 9);
  }

  /// The first picks the steps, the second what changes between repeats.
  std::mt19937_64 random_;
  std::mt19937_64 changes_{random_()};
  std::size_t shift_ = 0;
  std::size_t nudge_one_in_ = 0;
  bool in_repeated_batch_ = false;
  Buffer<Word> device_;
  PinnedBuffer<Word> pinned_;
  Words ordinary_;
  std::array<Words, 3> model_;
  Token log_token_;
  Words log_;
  Words model_log_;
  Ticket held_;
  Flow flow_;
};

TEST_P(RandomPrograms, GiveTheSerialResultInEveryMode) {
  for (const Mode mode : all_modes) {
    for (unsigned seed = 0; seed < (device().is_gpu() ? 60U : 16U) && !HasFailure(); ++seed) {
      SCOPED_TRACE(testing::Message() << "mode " << static_cast<int>(mode) << ", seed " << seed);
      RandomProgram program{device(), {mode, seed, static_cast<int>(1 + (seed % 8)), static_cast<int>(1 + (seed % 3))}};
      for (int step = 0; step < 200; ++step) program.add_step();
      program.finish();
    }
  }
  EXPECT_EQ(device().memory_use().device_bytes, 0);
}

TEST_P(RandomPrograms, RepeatedWithRandomChangesGiveTheSerialResultInEveryMode) {
  for (const Mode mode : all_modes) {
    std::uint64_t patched = 0;
    for (unsigned seed = 0; seed < (device().is_gpu() ? 60U : 12U) && !HasFailure(); ++seed) {
      SCOPED_TRACE(testing::Message() << "mode " << static_cast<int>(mode) << ", seed " << seed);
      RandomProgram program{device(), {mode, seed}};
      for (int loop = 0; loop < 2; ++loop) program.add_repeated_batches(14);
      program.finish();
      patched += program.stats().patched;
    }
    EXPECT_EQ(patched > 0, mode == Mode::automatic || mode == Mode::graphs);
  }
}

}  // namespace
}  // namespace braid::test
