#pragma once

#include <exception>
#include <functional>
#include <span>

#include "flow/plan/preview.hpp"
#include "flow/run/own_code.hpp"
#include "flow/run/pacer.hpp"
#include "flow/run/tickets.hpp"

namespace braid::detail {

/// Runs a flow's batches. Each call takes the lock and puts the parts of `run/` to work; only the thread that records
/// steps may make one, but any may use `tickets`.
class Executor final : public Counted {
 public:
  Executor(DeviceState& device, const FlowSettings& settings);

  [[nodiscard]] DeviceState& device() const noexcept { return state_.device; }
  [[nodiscard]] const FlowSettings& settings() const noexcept { return settings_; }
  [[nodiscard]] const FlowStatus& status() const noexcept { return state_.status; }
  AlarmBox& alarm() noexcept { return state_.alarm; }
  Tickets& tickets() noexcept { return tickets_; }
  /// Null unless this thread is in one of the flow's steps or callbacks.
  [[nodiscard]] const OwnCode* own_code() const noexcept { return OwnCode::running_for(&state_); }

  /// Takes over a pooled stream with work in it, which every step then follows. Only a new flow may.
  void continue_in(NativeStream stream);

  /// Whether `submit` would go through without waiting.
  bool has_room(bool is_empty);
  Ref<Receipt> submit(const OpenBatch& open, bool may_wait = true);
  /// Submits unless there is nothing, for a wait that follows.
  void start(const OpenBatch& open);

  // The caller's waits, which submit first, and throw the first failure.
  /// For all steps and callbacks. `deliver` is given the failures once the steps have ended.
  void wait(const OpenBatch& open, const std::function<void(const Failures&)>& deliver);
  /// For the steps that conflict with `open.awaited`.
  void wait_for_awaited(const OpenBatch& open);
  /// Until the stream can be made to follow every step.
  void hand_over(const OpenBatch& open, NativeStream stream);
  /// Waits, and lets go of streams and storage. Returns a failure that nothing has thrown yet.
  std::exception_ptr close(const OpenBatch& open);

  // braid's own waits, which leave any failure to the caller's next.
  enum class Until : std::uint8_t { issued, ended };
  /// For the submitted steps that conflict with the access and, if asked, for the latest that all others follow.
  void await_steps(const Declared& access, Until until, bool with_barrier);
  void await_everything(const OpenBatch& open);
  /// Lets go of the batches that are found to have ended.
  void catch_up();

  /// Whether a step that conflicts with the access runs on braid's threads and has not ended, or waits for one that
  /// does.
  bool awaits_host(const Declared& access);
  /// Whether a step with that access would be skipped.
  bool is_tainted(const Declared& access);
  /// Whether nothing has failed or can yet fail on the host's side, and no unfinished step may write these bytes.
  bool is_undisturbed(std::span<const Region> sources);

  Preview preview(const Batch& batch);
  GraphStats stats();

 private:
  Lock lock_for_caller();
  const Ref<Receipt>& accept(Lock& lock, const OpenBatch& open);
  void flush(Lock& lock, const OpenBatch& open);

  FlowSettings settings_;
  Progress progress_;
  Planner planner_{settings_.lanes, progress_, settings_.policy};
  RunState state_;
  LaunchCost launch_cost_;
  BodyCosts body_costs_;
  GraphChooser chooser_{state_.device, settings_, launch_cost_, body_costs_};
  GraphCounts counts_;
  Issuer issuer_{state_, chooser_, counts_, launch_cost_, body_costs_};
  Dispatcher dispatcher_{state_, issuer_};
  Submitter submitter_{state_, planner_, chooser_, counts_, dispatcher_};
  Waiter waiter_{state_};
  Pacer pacer_{state_, submitter_, waiter_};
  Callbacks callbacks_{state_, waiter_};
  Tickets tickets_{state_, submitter_, waiter_, callbacks_};
};

}  // namespace braid::detail
