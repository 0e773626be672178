#pragma once

#include <algorithm>
#include <array>
#include <braid/detail/ref.hpp>
#include <limits>
#include <optional>
#include <span>

#include "flow/graph/launch_timer.hpp"
#include "flow/policy.hpp"

namespace braid::detail {

/// Times two graphs of the same steps in turn, to find the quicker. Until that is known the rival gets only the
/// launches that time it. None waits for an earlier one's result, since the host may be far ahead of the device.
template <class Graph>
class BranchTrial {
 public:
  /// `launch_us` is what a plain launch costs, and `graph_us` about what the incumbent takes.
  BranchTrial(Ref<Graph> incumbent, Ref<Graph> rival, PolicyClock& clock, double launch_us, double graph_us)
      : graphs_{std::move(incumbent), std::move(rival)},
        max_host_us_(policy::max_trial_host_launches * launch_us),
        loop_(static_cast<unsigned>(std::min<double>(
            policy::trial_loop_launches * launch_us / std::max(graph_us, launch_us), policy::max_trial_loop))) {
    for (const Ref<Graph>& graph : graphs_) graph->timer().ask(clock, policy::trial_samples / 2, loop_);
  }

  /// The one for the next launch. Only while there is no winner.
  const Ref<Graph>& next() {
    for (; samples_ < policy::trial_samples; ++samples_) {
      const std::optional<LaunchSample> sample = graphs_[samples_ % 2]->timer().take();
      if (!sample) break;
      taken_[samples_ % 2].at(samples_ / 2) = *sample;
    }
    const bool rival_is_due = graphs_[1]->timer().is_asked();
    if (!rival_is_due && !graphs_[0]->timer().is_asked()) return graphs_[0];
    ++attempts_;
    if (!graphs_[latest_]->timer().is_in_loop()) latest_ = latest_ == 0 && rival_is_due ? 1 : 0;
    return graphs_[latest_];
  }

  /// Null until the times are in. If one cannot be timed, as it is rebuilt at each launch, the incumbent stays.
  [[nodiscard]] Ref<Graph> winner() const {
    const double gain = loop_ != 0 ? policy::clear_gain_in_loops : policy::clear_gain;
    if (samples_ == policy::trial_samples) return graphs_[cost_us(taken_[1]) < gain * cost_us(taken_[0]) ? 1 : 0];
    return attempts_ < policy::max_trial_attempts * (1 + loop_) ? Ref<Graph>{} : graphs_[0];
  }

 private:
  using Samples = std::array<LaunchSample, policy::trial_samples / 2>;

  /// What a launch costs a loop. Both measures overstate it: the first where the host and the device work side by side,
  /// and the second where other work comes between the launches. A graph's first launches are slow, and yet its first
  /// loop can be a fifth quicker than it goes on.
  [[nodiscard]] double cost_us(const Samples& samples) const {
    const auto host_us = [this](const LaunchTime& time) { return std::min(time.host_us, max_host_us_); };
    double alone_us = std::numeric_limits<double>::max();
    for (const auto& [single, in_loop] : samples) alone_us = std::min(alone_us, single.device_us + host_us(single));
    double loops_us = 0;
    for (const auto& [single, in_loop] : std::span{samples}.subspan(1)) {
      if (!in_loop) return alone_us;
      loops_us += std::max(in_loop->device_us, host_us(*in_loop));
    }
    return std::min(alone_us, loops_us / static_cast<double>(samples.size() - 1));
  }

  std::array<Ref<Graph>, 2> graphs_;
  double max_host_us_;
  unsigned loop_;
  /// The graph of the latest launch.
  std::size_t latest_ = 1;
  std::array<Samples, 2> taken_{};
  unsigned samples_ = 0;
  unsigned attempts_ = 0;
};

}  // namespace braid::detail
