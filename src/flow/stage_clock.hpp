#pragma once

#include <array>
#include <chrono>
#include <deque>
#include <vector>

#include "device/device_state.hpp"
#include "device/wakeup.hpp"
#include "flow/batch.hpp"

namespace braid::detail {

struct Interval {
  double begin_us = 0;
  double end_us = 0;
};

/// The time covered by at least one of the intervals.
double covered_us(std::vector<Interval> intervals);

/// Measures how long each stage has a step running. Every call is thread-safe.
///
/// An event between two copies idles the link for microseconds. So a step gets only the one at its
/// end, which its followers need anyway, and counts as starting when the last step before it ended.
class StageClock {
 public:
  using Clock = std::chrono::steady_clock;
  using Events = std::vector<Ref<Snapshot>>;

  explicit StageClock(DeviceState& device) : device_(&device) {}

  /// Call just before issuing a step that follows `after`. The step starts at the latest of the result.
  Events starts(NativeStream stream, Events after);
  /// Call just after; returns the event at the step's end.
  Ref<Snapshot> ends(NativeStream stream, Stage stage, Events starts);
  /// A step on the host that ends now.
  void add(Stage stage, Clock::time_point begin);

  /// Reads the events that are complete, so that few are alive at once.
  void collect();
  /// All steps must have ended.
  double busy_us(Stage stage);

 private:
  struct Pending {
    Stage stage;
    Events starts;
    Ref<Snapshot> end;
  };

  void fold(std::size_t stage);
  [[nodiscard]] double since_start_us(Clock::time_point time) const;

  DeviceState* device_;
  Clock::time_point start_ = Clock::now();
  SpinningMutex mutex_;
  /// The event read last, and its time. CUDA's differences are floats, too coarse over a long run.
  Ref<Snapshot> reference_;
  double reference_us_ = 0;
  std::deque<Pending> pending_;
  std::array<std::vector<Interval>, 3> intervals_;
  /// What the intervals that were dropped covered.
  std::array<double, 3> folded_us_{};
};

}  // namespace braid::detail
