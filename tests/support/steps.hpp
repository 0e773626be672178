// The device work that tests use. It is compiled once, so that most tests need no nvcc.
#pragma once

#include <braid/braid.hpp>
#include <cstdint>

namespace braid::test {

using Word = std::uint32_t;

/// Depends on both values and on their order.
BRAID_HOST_DEVICE constexpr Word mixed(Word a, Word b) { return (a * 2654435761U) + (b ^ (b >> 7U)) + 1; }

/// A flag that the host and a device both see, for putting work in a known order.
class Signal {
 public:
  explicit Signal(Device device);
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;
  /// Lets go of anything still held.
  ~Signal() { raise(); }

  void raise();
  [[nodiscard]] bool raised() const;
  /// Waits for it, with a limit that only a hang reaches.
  [[nodiscard]] bool comes() const;
  /// Watches it for long enough that unordered work would very likely have raised it.
  [[nodiscard]] bool stays_down() const;

  [[nodiscard]] Span<int> flag() { return flag_; }

 private:
  /// A step that refers to an object which begins with a pinned pointer keeps its place, and so would follow `hold`.
  [[maybe_unused]] std::size_t padding_ = 0;
  PinnedBuffer<int> flag_;
};

/// A kernel that runs until the signal is raised; in a flow it declares `access`.
void hold(const Stream& stream, Signal& signal);
void hold(Flow& flow, Signal& signal, const detail::Mention& access);
/// A kernel that raises the signal.
void raise(const Stream& stream, Signal& signal);
void raise(Flow& flow, Signal& signal, const detail::Mention& access);

/// `x[i] = mixed(x[i], salt)`
void stir(const Stream& stream, Span<Word> x, Word salt);
Node stir(const Graph& graph, Span<Word> x, Word salt);
void stir(const Patch& patch, Span<Word> x, Word salt);
void stir(Flow& flow, Span<Word> x, Word salt);
void stir(Flow& flow, Rect<Word> x, Word salt);
void stir(Flow& flow, Box<Word> x, Word salt);
/// `y[i] = mixed(y[i], x[i])`, for boxes of one shape.
void stir_in(Flow& flow, Box<const Word> x, Box<Word> y);
/// `z[i] = mixed(x[i], y[i])`
void combine(Flow& flow, Span<const Word> x, Span<const Word> y, Span<Word> z);
/// Like `stir`, but without declaring `x`.
void stir_undeclared(Flow& flow, Span<Word> x, Word salt);
/// Like `stir`, but `x` is a member of the functor, and the step declares only `access`.
void stir_hidden(Flow& flow, Span<Word> x, Word salt, const detail::Mention& access = {});

/// `y[i]` mixes the elements `reach.before` before, at, and `reach.after` after `x[lead + i]`,
/// with 0 for any outside `x`.
void stencil(Flow& flow, Span<const Word> x, std::size_t lead, Halo reach, Span<Word> y);
/// `wide[i] = x[i] * scale[i]` and `low[i] = x[i]`, narrowed.
void split(Flow& flow, Span<const Word> x, Span<const std::uint8_t> scale, Span<double> wide, Span<std::uint16_t> low);
void add_up(Flow& flow, Span<const Word> x, Span<unsigned long long> total);
/// `x[i] += (first + i) >> 28`
void add_position(Flow& flow, Span<std::uint8_t> x, std::size_t first);

/// Adds 1 to the count, and sets the flag once it is `last`.
void count_up(Flow& flow, Span<Word> count, Word last, Span<int> stop);
/// Two reductions: 100 and all of `x`, and the largest `mixed(x[i], salt)`.
void sum_and_largest_mix(Flow& flow, Span<const Word> x, Word salt, Span<unsigned long long> sum, Span<Word> largest);

/// A step named "Crash" that faults.
void crash(const Stream& stream);
void crash(Flow& flow, Span<Word> x);

/// These wait for their results.
unsigned long long sum_of_bytes(Flow& flow, Span<const unsigned char> x);
unsigned long long sum_of_indices(Flow& flow, std::size_t count);

}  // namespace braid::test
