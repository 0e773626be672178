#include "tool/run/events.hpp"

namespace braid::shim {

Outcome create_event(Process& process, const Entry& entry, const Arguments& arguments) {
  const cu::Result result = entry.call(arguments);
  if (result != cu::success || (arguments.at<unsigned>(1) & cu::event_between_processes) != 0) return result;
  const unsigned long long context_id = process.driver.id_of(process.driver.context());
  const bool has_timing = (arguments.at<unsigned>(1) & cu::event_without_timing) == 0;
  const Lock lock{process.mutex};
  if (has_timing) process.has_timing_events = true;
  if (!process.is_direct()) process.precedents.events[*arguments.at<cu::Handle*>(0)] = {context_id, has_timing};
  return result;
}

Outcome observe_event(Process& process, const Entry& entry, const Arguments& arguments) {
  Lock lock{process.mutex};
  const auto event = process.precedents.events.find(arguments.at(0));
  const std::uint64_t recorded_at = event != process.precedents.events.end() ? event->second.recorded_at : 0;
  const Reach reach{no_stream, arguments.at(0)};
  if (entry.kind == Kind::event_synchronize) {
    process.tally.note_wait(entry);
    process.handover.await(lock, recorded_at, reach);
  } else if (!process.handover.has_issued(recorded_at) && !process.handover.may_pass(reach)) {
    return cu::not_ready;
  }
  lock.unlock();
  const Outcome failed = process.handover.failure();
  return failed ? failed : process.call(entry, arguments);
}

Outcome use_events(Process& process, const Entry& entry, const Arguments& arguments) {
  Lock lock{process.mutex};
  process.tally.note_wait(entry);
  if (process.has_timing_events) process.handover.note_timing_event();
  return process.wait(lock, {entry.stream_or_all(arguments), any_event, true});
}

Outcome destroy_event(Process& process, const Entry& entry, const Arguments& arguments) {
  Lock lock{process.mutex};
  if (const auto event = process.precedents.events.extract(arguments.at(0));
      event && !process.handover.has_issued(event.mapped().used_until)) {
    // The driver cannot give the handle out again before it gets this call.
    if (process.handover.is_open() &&
        process.handover.offer(entry, arguments, {.stream = event.mapped().stream}, nullptr) != 0)
      return cu::success;
    process.tally.note_wait(entry);
    process.handover.await(lock, event.mapped().used_until, {no_stream, event.key(), true});
  }
  lock.unlock();
  return process.handover.failure();
}

}  // namespace braid::shim
