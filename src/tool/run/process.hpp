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

/// The call's result; or nothing, and it is to go to the driver now.
using Outcome = std::optional<cu::Result>;
using detail::Lock;

/// What braid knows of a process, and how a call that is not queued takes its turn.
struct Process {
  Process(const Driver& its_driver, void (*exit_handler)());

  /// Waits for the queue, and gives up the lock.
  Outcome wait(Lock& lock, const Reach& reach);
  /// For a call whose parameters are not known.
  Outcome pass(const Entry& entry, const Reach& reach);
  /// As `pass`, and makes the call.
  Outcome settle(const Entry& entry, const Arguments& arguments, cu::Handle stream);
  /// Without the lock. After what may be a fault, each stream must accept work again before any is queued for it.
  cu::Result call(const Entry& entry, const Arguments& arguments);

  /// It leaves nothing in the queue that rests on what is forgotten: with `all_streams`, nothing at all. A change of
  /// limits concerns only `kernel`, if there is one.
  void forget(Lock& lock, Kind change, cu::Handle stream, const Limits::Subject& kernel = {});
  /// A fault and a timing event may have passed unseen.
  void close_bypass();
  /// Nothing more is queued.
  void go_direct(const std::string& why);
  [[nodiscard]] bool is_direct() const { return !tally.why_direct.empty(); }

  const Driver& driver;
  void (*const at_exit)();
  const Settings settings = Settings::from_environment();
  Staging staging{driver, settings};
  /// Whether there is no queue and will be none.
  std::atomic<bool> never_queues = false;
  std::atomic<bool> has_exited = false;

  /// Held while a call is queued or something is forgotten, but never during a wait for the queue or for the GPU.
  detail::SpinningMutex mutex;
  Limits limits{driver};
  Precedents precedents{limits};
  Answers answers{driver, limits};
  Captures captures;
  Handover handover{driver, settings};
  Tally tally;
  Bypass bypass;
  /// Counts the times that something was forgotten. A call that the driver took meanwhile teaches nothing.
  std::uint64_t changes = 0;
  bool has_timing_events = false;
  bool may_stage = settings.has(Mechanism::staging) && settings.cpus > 1;
};

}  // namespace braid::shim
