#include "tool/run/process.hpp"

#include "memory/region.hpp"

namespace braid::shim {
namespace {

bool stage(Process& process, const Entry& entry, const Arguments& arguments) {
  const std::optional<LongCopy> copy = LongCopy::of(entry, arguments);
  if (!copy) return false;
  Lock lock{process.mutex};
  if (!process.may_stage || process.captures.any()) return false;
  lock.unlock();
  if (!process.staging.copy(*copy)) return false;
  lock.lock();
  ++process.tally.staged_copies;
  process.tally.staged_bytes += size_bytes(copy->from);
  return true;
}

void open_bypass_if_due(Process& process) {
  Handover& handover = process.handover;
  const bool is_resting = handover.payoff().is_resting(Payoff::Clock::now);
  const bool has_short_runs =
      process.tally.short_runs_in_a_row >= policy::short_runs_before_bypass && process.tally.in_run == 0;
  if ((is_resting || has_short_runs) && process.settings.has(Mechanism::bypass) && handover.is_idle() &&
      handover.is_open())
    process.bypass.open(has_short_runs ? Bypass::Cause::short_runs : Bypass::Cause::rest);
}

}  // namespace

Process::Process(const Driver& its_driver, void (*exit_handler)()) : driver(its_driver), at_exit(exit_handler) {
  if (driver.lacks != nullptr)
    go_direct(std::string{"this driver has no "} + driver.lacks + "; CUDA 12.4 brought the last that braid needs");
  if (!settings.has(Mechanism::queue)) go_direct("the queue is turned off");
  if (settings.launches_block) go_direct("CUDA_LAUNCH_BLOCKING is set");
  if (settings.cpus == 1) go_direct("the process has only one CPU to itself");
}

Outcome Process::wait(Lock& lock, const Reach& reach) {
  handover.await_turn(lock, reach);
  if (!bypass.is_open()) open_bypass_if_due(*this);
  lock.unlock();
  return handover.failure();
}

Outcome Process::pass(const Entry& entry, const Reach& reach) {
  Lock lock{mutex};
  tally.note_wait(entry);
  return wait(lock, reach);
}

Outcome Process::settle(const Entry& entry, const Arguments& arguments, cu::Handle stream) {
  Lock lock{mutex};
  if (entry.kind == Kind::stream_query && handover.queue() != nullptr && handover.queue()->holds(stream) &&
      !handover.may_pass({stream}))
    return cu::not_ready;
  tally.note_wait(entry);
  const Outcome failed = wait(lock, {stream});
  return failed ? failed : call(entry, arguments);
}

cu::Result Process::call(const Entry& entry, const Arguments& arguments) {
  if (may_be_staged(entry.kind) && stage(*this, entry, arguments)) return cu::success;
  const cu::Result result = entry.call(arguments);
  if (result != cu::success && result != cu::not_ready) {
    const Lock lock{mutex};
    precedents.streams.clear();
    ++changes;
  }
  return result;
}

void Process::forget(Lock& lock, Kind change, cu::Handle stream, const Limits::Subject& kernel) {
  handover.make_way(lock, change, stream);
  ++changes;
  if (change == Kind::ends_context) handover.note_end_of_context(precedents.context_id);
  if (undoes_limits(change)) limits.note_change(settings.has(Mechanism::kernel_limits) ? kernel : Limits::Subject{});
  if (undoes_kernels(change)) answers.forget();
  precedents.forget(change, stream);
}

void Process::close_bypass() {
  const bool was_rest = bypass.cause() == Bypass::Cause::rest;
  tally.note_bypassed(bypass.close(), was_rest);
  precedents.streams.clear();
  ++changes;
  if (has_timing_events) handover.note_timing_event();
}

void Process::go_direct(const std::string& why) {
  if (!is_direct()) tally.why_direct = why;
  never_queues = handover.queue() == nullptr;
}

}  // namespace braid::shim
