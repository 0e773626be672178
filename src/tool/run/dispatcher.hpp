#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "base/wakeup.hpp"
#include "tool/run/answers.hpp"
#include "tool/run/bypass.hpp"
#include "tool/run/captures.hpp"
#include "tool/run/handover.hpp"
#include "tool/run/precedents.hpp"
#include "tool/run/staging.hpp"
#include "tool/run/tally.hpp"

namespace braid::shim {

/// Decides what becomes of each of a process's calls. The driver sees all work in the order in which the calls
/// returned; or, once the queue has stalled, in every order that CUDA promises.
class Dispatcher {
 public:
  /// The call's result; or nothing, and it is to go to the driver now.
  using Outcome = std::optional<cu::Result>;

  /// This process's, which lasts as long as it does. A forked child gets its own.
  static Dispatcher& of(const Driver& driver);

  /// Thread-safe.
  Outcome dispatch(const Entry& entry, const Arguments& arguments);
  /// From now on, all calls go to the driver as they are. Thread-safe.
  void step_aside(const std::string& why);

 private:
  using Lock = detail::Lock;
  using Clock = Payoff::Clock;

  explicit Dispatcher(const Driver& driver);
  static void at_exit();

  Outcome submit(const Entry& entry, const Arguments& arguments);
  void close_bypass();
  bool may_queue(cu::Handle context);
  [[nodiscard]] bool is_premature() const;
  bool pays();
  [[nodiscard]] bool would_hide_fault(const Work& work) const;
  bool start_queue();
  void learn(const Work& work, cu::Handle context);

  Outcome wait(Lock& lock, const Reach& reach);
  Outcome pass(const Entry& entry, const Reach& reach);
  Outcome settle(const Entry& entry, const Arguments& arguments, cu::Handle stream);
  cu::Result call(const Entry& entry, const Arguments& arguments);
  bool stage(const Entry& entry, const Arguments& arguments);

  Outcome answer(const Entry& entry, const Arguments& arguments);
  Outcome answer_about_capture(const Entry& entry, const Arguments& arguments);
  Outcome set_attribute(const Entry& entry, const Arguments& arguments);

  Outcome create_event(const Entry& entry, const Arguments& arguments);
  Outcome observe_event(const Entry& entry, const Arguments& arguments);
  Outcome use_events(const Entry& entry, const Arguments& arguments);
  Outcome destroy_event(const Entry& entry, const Arguments& arguments);

  Outcome on_capture(const Entry& entry, const Arguments& arguments);
  Outcome on_change(const Entry& entry, const Arguments& arguments);
  void forget(Lock& lock, Kind change, cu::Handle stream, const Limits::Subject& kernel = {});

  void go_direct(const std::string& why);
  [[nodiscard]] bool is_direct() const { return !tally_.why_direct.empty(); }
  [[nodiscard]] bool answers_queries() const { return !is_direct() && settings_.has(Mechanism::queries); }

  const Driver& driver_;
  const Settings settings_ = Settings::from_environment();
  const std::uint64_t unqueued_work_ = settings_.has(Mechanism::timing) ? policy::work_before_queueing : 0;
  Staging staging_;
  /// Whether there is no queue and will be none, and the work that has passed since.
  std::atomic<bool> never_queues_ = false;
  std::atomic<std::uint64_t> passed_ = 0;
  std::atomic<bool> has_exited_ = false;

  /// Held while a call is queued or something is forgotten, but never during a wait for the queue or for the GPU.
  detail::SpinningMutex mutex_;
  Limits limits_{driver_};
  Precedents precedents_{limits_};
  Answers answers_{driver_, limits_};
  Captures captures_;
  Handover handover_{driver_, settings_};
  Tally tally_;
  Bypass bypass_;
  /// Counts the times that something was forgotten. A call that the driver took meanwhile teaches nothing.
  std::uint64_t changes_ = 0;
  bool has_timing_events_ = false;
  bool may_stage_ = settings_.has(Mechanism::staging) && settings_.cpus > 1;
};

}  // namespace braid::shim
