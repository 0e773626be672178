#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "tool/run/settings.hpp"

namespace braid::shim {

/// Whether staging is to start with a copy of `bytes`, after the driver has copied `earlier_bytes`.
inline bool repays_pinning(std::size_t earlier_bytes, std::size_t bytes) {
  return (earlier_bytes / policy::copying_for_each_loss) + bytes >= policy::bytes_before_pinning;
}

/// Whether queueing pays. Each queued call saves the program what a call of the driver takes, and each wait for the
/// queue costs what it lasts. The waits are the greater where braid's thread gets no CPU, the GPU is the limit or runs
/// are short; and then the trial ends, and the queue rests.
class Payoff {
 public:
  using Clock = std::chrono::steady_clock;

  /// Asked before each direct call that might have been queued. Timing them all would slow them.
  bool wants_sample() {
    return ++direct_calls_ <= samples_.size() || direct_calls_ % policy::calls_for_each_sample == 0;
  }
  void note_sample(Clock::duration took) {
    samples_.at(sample_count_++ % samples_.size()) = took;
    // The median, since a call may block, or its thread lose the CPU.
    auto sorted = samples_;
    const std::size_t count = std::min(sample_count_, sorted.size());
    std::ranges::sort(sorted, std::ranges::greater{});
    call_time_ = sorted.at(count / 2);
  }

  void note_queued(bool fits_in_graph) {
    has_queued_ = true;
    in_chain_ = fits_in_graph ? in_chain_ + 1 : 0;
    if (in_chain_ >= policy::min_chain) allowed_loss_ = policy::max_allowed_loss;
    balance_ += call_time_;
    if (balance_ < policy::max_balance) return;
    balance_ = policy::max_balance;
    period_ = {};
  }
  void note_new_kernel() {
    allowed_loss_ = std::min<Clock::duration>(allowed_loss_ + policy::loss_for_a_new_kernel, policy::max_allowed_loss);
  }
  /// Before a call that goes to the driver in the program's thread.
  template <class Now>
  void note_handback(const Now& now) {
    in_chain_ = 0;
    if (!std::exchange(has_queued_, false)) return;
    const Clock::time_point time = now();
    note_wait(time - (policy::calls_lost_in_a_handback * call_time_), time);
  }
  void note_wait(Clock::time_point start, Clock::time_point end) {
    // What was queued before a rest is waited for in it.
    if (is_resting_) return;
    if (!trial_start_) trial_start_ = start;
    balance_ -= end - start;
    if (-balance_ > allowed_loss_) end_trial(end);
  }

  /// It reads the clock only during a rest.
  template <class Now>
  bool is_resting(const Now& now) {
    if (is_resting_) is_resting_ = now() < rests_until_;
    return is_resting_;
  }

 private:
  /// One that lost slowly enough is followed by the next at once.
  void end_trial(Clock::time_point now) {
    const Clock::duration loss = std::min<Clock::duration>(-balance_, policy::max_allowed_loss);
    const Clock::duration period =
        std::min<Clock::duration>(std::max(2 * period_, policy::period_for_each_loss * loss), policy::max_period);
    rests_until_ = std::exchange(trial_start_, std::nullopt).value_or(now) + period;
    is_resting_ = now < rests_until_;
    if (is_resting_) period_ = period;
    balance_ = {};
    allowed_loss_ = policy::min_allowed_loss;
  }

  std::uint64_t direct_calls_ = 0;
  std::array<Clock::duration, 7> samples_ = {};
  std::size_t sample_count_ = 0;
  Clock::duration call_time_ = {};

  // The trial in hand. It starts with its first wait.
  std::optional<Clock::time_point> trial_start_;
  Clock::duration balance_ = {};
  Clock::duration allowed_loss_ = policy::min_allowed_loss;
  bool has_queued_ = false;
  std::size_t in_chain_ = 0;

  bool is_resting_ = false;
  Clock::time_point rests_until_;
  /// The length of the latest trial that failed, with its rest.
  Clock::duration period_ = {};
};

}  // namespace braid::shim
