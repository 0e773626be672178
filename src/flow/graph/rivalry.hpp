#pragma once

#include <algorithm>
#include <array>
#include <braid/detail/ref.hpp>
#include <limits>
#include <optional>
#include <utility>

namespace braid::detail {

/// Times two graphs of the same steps in turn, to find the quicker. Until that is known the rival gets only the
/// launches that time it, however far the host runs ahead of the device.
template <class Piece>
class Rivalry {
 public:
  Rivalry(Ref<Piece> incumbent, Ref<Piece> rival) : pieces_{std::move(incumbent), std::move(rival)} {
    pieces_[0]->time_a_launch();
  }

  /// The one for the next launch. Only while there is no winner.
  const Ref<Piece>& next() {
    if (const std::optional<double> time_us = pieces_[turn()]->take_time_us()) {
      const double host_us = std::min(pieces_[turn()]->host_time_us(), most_host_us);
      least_us_[turn()] = std::min(least_us_[turn()], *time_us + host_us);
      if (++samples_ < most_samples) pieces_[turn()]->time_a_launch();
    }
    if (!pieces_[turn()]->is_to_be_timed()) return pieces_[0];
    ++attempts_;
    return pieces_[turn()];
  }

  /// Null until the times are in. If one cannot be timed, as it is rebuilt at each launch, the incumbent stays.
  [[nodiscard]] Ref<Piece> winner() const {
    if (samples_ == most_samples) return pieces_[least_us_[1] < clear_gain * least_us_[0] ? 1 : 0];
    return attempts_ < most_attempts ? Ref<Piece>{} : pieces_[0];
  }

 private:
  /// Three each, since the first launches of a graph can take far longer than the rest.
  static constexpr unsigned most_samples = 6;
  static constexpr unsigned most_attempts = 32;
  static constexpr double clear_gain = 0.97;
  /// The host's time counts, since the device's alone flatters many branches: a stencil's graph that took 38 µs once,
  /// and the host 24, took 50 in a loop; its rival took 39 and 11, and 38 in a loop. It counts only so far, since a
  /// long graph hides it, and a call may wait for room in CUDA's queue.
  static constexpr double most_host_us = 32;

  [[nodiscard]] std::size_t turn() const noexcept { return samples_ % 2; }

  std::array<Ref<Piece>, 2> pieces_;
  std::array<double, 2> least_us_{std::numeric_limits<double>::max(), std::numeric_limits<double>::max()};
  unsigned samples_ = 0;
  unsigned attempts_ = 0;
};

}  // namespace braid::detail
