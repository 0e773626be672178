#include "tool/run/submit.hpp"

#include <cstdlib>

namespace braid::shim {
namespace {

std::uint64_t unqueued_work(const Process& process) {
  return process.settings.has(Mechanism::timing) ? policy::work_before_queueing : 0;
}

bool may_queue(Process& process, cu::Handle context) {
  if (process.is_direct() || context == 0 || process.captures.any() || !process.handover.is_open() ||
      process.has_exited)
    return false;
  // Each GPU would need its own queue, or one that is full could keep another from the work that it waits for.
  if (process.precedents.context != 0 && process.precedents.context != context)
    process.go_direct("the process works in several contexts or on several GPUs");
  return !process.is_direct();
}

/// Whether the program has yet to show that it would repay what queueing the latest work costs once.
bool is_premature(const Process& process) {
  return process.settings.has(Mechanism::timing) &&
         (process.tally.work <= unqueued_work(process) || !process.tally.is_in_long_run());
}

bool pays(Process& process) {
  if (!process.tally.is_in_long_run() || process.tally.work <= unqueued_work(process)) return false;
  if (!process.handover.payoff().is_resting(Payoff::Clock::now)) return true;
  ++process.tally.work_in_rests;
  return false;
}

/// After a fault no host function runs, and a program that waits only for that one has no later call to learn it from.
bool would_hide_fault(const Process& process, const Work& work) {
  int status = 0;
  return work.calls_host && process.driver.stream_is_capturing(work.stream, &status) != cu::success;
}

bool start_queue(Process& process) {
  if (process.handover.queue() != nullptr) return true;
  if (!process.handover.start(process.precedents.context)) {
    process.go_direct("no thread could be started");
    return false;
  }
  // The driver and the runtime have registered their own handlers by now, so this one runs before them.
  std::atexit(process.at_exit);
  return true;
}

void learn(Process& process, const Work& work, cu::Handle context) {
  if (process.precedents.context == 0) {
    unsigned flags = 0;
    process.precedents.context_id = process.driver.id_of(context);
    if (process.precedents.context_id == 0 || process.driver.context_flags(&flags) != cu::success) return;
    if ((flags & cu::context_with_synchronous_copies) != 0)
      return process.go_direct("the context asks for synchronous copies");
    process.precedents.context = context;
    if (Queue* queue = process.handover.queue()) queue->use_context(context);
  }
  if (process.precedents.context != context) return;
  if (work.function != 0 && !process.precedents.kernels.knows(work.function))
    process.handover.payoff().note_new_kernel();
  process.precedents.learn(process.driver, work);
}

}  // namespace

Outcome submit(Process& process, const Entry& entry, const Arguments& arguments) {
  const std::optional<Work> work = work_of(entry, arguments);
  const cu::Handle context = process.driver.context();
  Lock lock{process.mutex};
  if (process.handover.is_full()) process.handover.await_room(lock);
  const Kernel* kernel = nullptr;
  if (process.bypass.is_open() && (entry.kind != Kind::copy || (work && process.precedents.allow(*work, kernel))))
    process.close_bypass();
  if (entry.kind == Kind::record && process.precedents.has_timing(arguments.at(0)))
    process.handover.note_timing_event();
  const bool is_open = may_queue(process, context);
  // No other thread can reach the caller's own default stream.
  const bool is_candidate = is_open && work && work->stream != cu::per_thread_stream;
  const bool has_precedent = is_candidate && process.precedents.allow(*work, kernel);
  // Only a precedent shows that a copy is within the GPU. One to or from the host waits.
  if (entry.kind == Kind::copy && !has_precedent) {
    process.tally.note_wait(entry);
    process.bypass.end_run();
  } else {
    process.tally.note_work(Source::of_this_thread(work ? work->stream : all_streams));
    if (is_open && !has_precedent && !is_premature(process)) process.tally.note_no_precedent(entry);
  }

  if (has_precedent && pays(process) && !would_hide_fault(process, *work) && start_queue(process)) {
    if (const std::uint64_t position = process.handover.offer(entry, arguments, *work, kernel)) {
      process.precedents.note_queued(*work, position);
      ++process.tally.queued;
      return cu::success;
    }
  }

  const std::uint64_t changes = process.changes;
  // Learning a kernel takes as long as several launches.
  const bool stays_unknown = is_candidate && work->function != 0 && is_premature(process);
  const bool teaches = is_candidate && !stays_unknown && (!has_precedent || work->recorded != 0);
  const bool is_sample = (has_precedent || stays_unknown) && process.handover.payoff().wants_sample();
  if (const Outcome failed = process.wait(lock, work ? work->reach() : Reach{all_streams})) return failed;
  const Payoff::Clock::time_point start = is_sample ? Payoff::Clock::now() : Payoff::Clock::time_point{};
  const cu::Result result = process.call(entry, arguments);
  if (result != cu::success || !(teaches || is_sample)) return result;
  const Payoff::Clock::time_point end = is_sample ? Payoff::Clock::now() : start;
  lock.lock();
  if (is_sample) process.handover.payoff().note_sample(end - start);
  if (teaches && changes == process.changes) learn(process, *work, context);
  return result;
}

}  // namespace braid::shim
