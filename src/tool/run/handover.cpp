#include "tool/run/handover.hpp"

#include "base/blame.hpp"

namespace braid::shim {

bool Handover::start(cu::Handle context) {
  if (detail::failure_of([&] { queue_ = new Queue{driver_, uses_graphs_, must_earn_graphs_}; })) return false;
  queue()->use_context(context);
  return true;
}

bool Handover::is_open() {
  return threads_making_way_ == 0 && (queue() == nullptr || queue()->failure() == cu::success);
}

std::uint64_t Handover::offer(const Entry& entry, const Arguments& arguments, const Work& work, const Kernel* kernel) {
  Queue& ops = *queue();
  const Source source = Source::of_this_thread(work.stream);
  if (ops.count_that_makes_room() != 0 || !ops.takes(source) || !ops.is_ready()) return 0;
  Op& op = ops.next_slot();
  op.assign(entry, arguments, work, kernel);
  payoff_.note_queued(uses_graphs_ && op.fits_in_graph());
  return ops.push(source);
}

void Handover::note_timing_event() {
  must_earn_graphs_ = true;
  if (queue() != nullptr) queue()->note_timing_event();
}

bool Handover::await_briefly(detail::Lock& lock, std::uint64_t count) {
  if (has_issued(count)) return true;
  lock.unlock();
  const Payoff::Clock::time_point start = Payoff::Clock::now();
  const bool is_done = queue()->wait_briefly(count);
  const Payoff::Clock::time_point end = Payoff::Clock::now();
  lock.lock();
  if (is_timed_) payoff_.note_wait(start, end);
  return is_done;
}

void Handover::await(detail::Lock& lock, std::uint64_t count, const Reach& call) {
  while (!await_briefly(lock, count)) {
    if (may_pass(call)) return;
  }
}

void Handover::await_turn(detail::Lock& lock, const Reach& call) {
  if (queue() == nullptr) return;
  if (is_timed_) payoff_.note_handback(Payoff::Clock::now);
  await(lock, queue()->count(), call);
}

void Handover::await_room(detail::Lock& lock) {
  while (const std::uint64_t count = queue()->count_that_makes_room()) {
    if (!await_briefly(lock, count) && queue()->is_stalled()) return;
  }
}

void Handover::make_way(detail::Lock& lock, Kind change, cu::Handle stream) {
  if (change == Kind::bars_graphs) uses_graphs_ = false;
  if (queue() == nullptr) return;
  ++threads_making_way_;
  await_turn(lock, {stream});
  --threads_making_way_;
  if (undoes_kernels(change)) queue()->forget_graphs();
  if (change == Kind::stream_destroy) queue()->forget_graphs(stream);
  if (change == Kind::bars_graphs) queue()->stop_graphs();
}

std::optional<cu::Result> Handover::failure() const {
  if (queue() == nullptr || queue()->failure() == cu::success) return std::nullopt;
  if (failed_context_ != 0 && driver_.id_of(driver_.context()) != failed_context_) return std::nullopt;
  return queue()->failure();
}

void Handover::note_end_of_context(unsigned long long context_id) {
  if (queue() != nullptr && queue()->failure() != cu::success) failed_context_ = context_id;
}

}  // namespace braid::shim
