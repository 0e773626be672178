#pragma once

#include <array>
#include <chrono>
#include <deque>
#include <mutex>
#include <vector>

#include "device/device_state.hpp"
#include "flow/batch.hpp"

namespace braid::detail {

struct Interval {
  double begin_us = 0;
  double end_us = 0;
};

/// The time covered by at least one of the intervals.
double covered_us(std::vector<Interval> intervals);

/// Measures how long each stage has a step running. Every call is thread-safe.
class StageClock {
 public:
  using Clock = std::chrono::steady_clock;

  explicit StageClock(DeviceState& device) : device_(&device) {}

  /// A step in a stream, between two timing events.
  void add(Stage stage, Ref<Snapshot> begin, Ref<Snapshot> end);
  /// A step on the host that ends now.
  void add(Stage stage, Clock::time_point begin);

  /// Reads the events that are complete, so that few are alive at once.
  void collect();
  /// All steps must have ended.
  double busy_us(Stage stage);

 private:
  struct Pending {
    Stage stage;
    Ref<Snapshot> begin;
    Ref<Snapshot> end;
  };

  [[nodiscard]] double since_start_us(Clock::time_point time) const;

  DeviceState* device_;
  Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  /// The first event, and about when the host's clock saw it.
  Ref<Snapshot> origin_;
  double origin_us_ = 0;
  std::deque<Pending> pending_;
  std::array<std::vector<Interval>, 3> intervals_;
};

}  // namespace braid::detail
