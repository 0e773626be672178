#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>

#include "flow/graph/launch_cost.hpp"
#include "flow/identity.hpp"

namespace braid::detail {

/// Whether a graph would pay for a loop's whole body, which must be captured anew in each iteration. Only the time of
/// its plain calls shows how much it launches.
class BodyCosts {
 public:
  /// With no clock, no body is judged.
  BodyCosts(PolicyClock* clock, const LaunchCost& launch_cost) noexcept : clock_(clock), launch_cost_(&launch_cost) {}

  /// Whether a graph has yet to be earned: by now it would have saved less than it costs to build.
  [[nodiscard]] bool defers(const Step& step) const {
    if (clock_ == nullptr || !must_be_called_at_once(step) || !step.op.capturing.allowed) return false;
    const auto found = saved_launches_.find(callable_of(step.op));
    return found == saved_launches_.end() || found->second < policy::launches_in_a_build;
  }

  /// Calls `call`, which is the step's outside any capture, and times it while that matters.
  template <class F>
  void observe(const Step& step, const F& call) {
    if (!defers(step)) return call();
    const double start_us = clock_->host_us();
    call();
    const double launches = (clock_->host_us() - start_us) / launch_cost_->us();
    const auto [body, is_first] = saved_launches_.try_emplace(callable_of(step.op));
    // The first call loads kernels and allocates. A graph takes one launch itself.
    if (!is_first) body->second = std::max(body->second + launches - 1, 0.0);
  }

 private:
  PolicyClock* clock_;
  const LaunchCost* launch_cost_;
  /// By `callable_of`.
  std::unordered_map<std::uintptr_t, double> saved_launches_;
};

}  // namespace braid::detail
