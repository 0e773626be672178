#include "flow/stage_clock.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace braid::detail {

double covered_us(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::begin_us);
  double covered = 0;
  double reached = std::numeric_limits<double>::lowest();
  for (const Interval& interval : intervals) {
    covered += std::max(0.0, interval.end_us - std::max(reached, interval.begin_us));
    reached = std::max(reached, interval.end_us);
  }
  return covered;
}

double StageClock::since_start_us(Clock::time_point time) const {
  return std::chrono::duration<double, std::micro>{time - start_}.count();
}

void StageClock::add(Stage stage, Ref<Snapshot> begin, Ref<Snapshot> end) {
  const std::scoped_lock lock{mutex_};
  if (!origin_) {
    origin_ = begin;
    origin_us_ = since_start_us(Clock::now());
  }
  pending_.push_back({stage, std::move(begin), std::move(end)});
}

void StageClock::add(Stage stage, Clock::time_point begin) {
  const std::scoped_lock lock{mutex_};
  intervals_.at(static_cast<std::size_t>(stage)).push_back({since_start_us(begin), since_start_us(Clock::now())});
}

void StageClock::collect() {
  Backend& backend = device_->backend();
  const std::scoped_lock lock{mutex_};
  for (; !pending_.empty() && backend.query(pending_.front().end->event()); pending_.pop_front()) {
    const Pending& step = pending_.front();
    const double begin_us = origin_us_ + backend.elapsed_us(origin_->event(), step.begin->event());
    const double length_us = backend.elapsed_us(step.begin->event(), step.end->event());
    intervals_.at(static_cast<std::size_t>(step.stage)).push_back({begin_us, begin_us + length_us});
  }
}

double StageClock::busy_us(Stage stage) {
  collect();
  const std::scoped_lock lock{mutex_};
  return covered_us(intervals_.at(static_cast<std::size_t>(stage)));
}

}  // namespace braid::detail
