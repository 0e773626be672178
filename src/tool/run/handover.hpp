#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "base/wakeup.hpp"
#include "tool/run/payoff.hpp"
#include "tool/run/queue.hpp"

namespace braid::shim {

/// The program's side of the queue: it starts it, waits for it, and judges whether it pays.
///
/// One lock guards all but the `const` functions. Each wait gives that lock up meanwhile, since a queue that has
/// stalled may be waiting for another thread's call.
class Handover {
 public:
  Handover(const Driver& driver, const Settings& settings)
      : driver_(driver), is_timed_(settings.has(Mechanism::timing)), uses_graphs_(settings.has(Mechanism::graphs)) {}

  /// Null until it is started.
  [[nodiscard]] Queue* queue() const { return queue_; }
  /// False if no thread could be started.
  bool start(cu::Handle context);
  /// False while a thread waits for the queue to be empty, and once a queued call has failed.
  bool is_open();
  /// Gives the queue's count with the work; or 0, and it was not taken.
  std::uint64_t offer(const Entry& entry, const Arguments& arguments, const Work& work, const Kernel* kernel);
  /// The caller is about to record one, or to offer that.
  void note_timing_event();
  Payoff& payoff() { return payoff_; }

  [[nodiscard]] bool has_issued(std::uint64_t count) const { return count == 0 || queue()->has_issued(count); }
  [[nodiscard]] bool is_idle() const { return queue() == nullptr || has_issued(queue()->count()); }
  /// Whether the queue has stalled, and the call need not wait for what is left in it. It does not wait.
  bool may_pass(const Reach& call) { return queue()->is_stalled() && queue()->clear_way(call); }
  /// Until the driver has had so many ops, or the call may pass.
  void await(detail::Lock& lock, std::uint64_t count, const Reach& call);
  /// The same, for all ops so far.
  void await_turn(detail::Lock& lock, const Reach& call);
  bool is_full() { return queue() != nullptr && queue()->count_that_makes_room() != 0; }
  /// Until a full queue has room for an op, or stalls.
  void await_room(detail::Lock& lock);
  /// As `await_turn`, with nothing queued meanwhile, and then drops the graphs that such a change undoes.
  void make_way(detail::Lock& lock, Kind change, cu::Handle stream);

  /// The program was told that a call succeeded, so its failure lasts as a fault does: until its context has ended.
  [[nodiscard]] std::optional<cu::Result> failure() const;
  void note_end_of_context(unsigned long long context_id);

 private:
  bool await_briefly(detail::Lock& lock, std::uint64_t count);

  const Driver& driver_;
  bool is_timed_;
  bool uses_graphs_;
  bool must_earn_graphs_ = is_timed_;
  std::atomic<Queue*> queue_ = nullptr;
  /// Once a queued call has failed and its context may have ended: that context's id.
  std::atomic<unsigned long long> failed_context_ = 0;
  unsigned threads_making_way_ = 0;
  Payoff payoff_;
};

}  // namespace braid::shim
