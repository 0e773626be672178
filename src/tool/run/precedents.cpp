#include "tool/run/precedents.hpp"

namespace braid::shim {

bool Precedents::allow(const Work& work, const Kernel*& kernel) const {
  if (!streams.contains(work.stream)) return false;
  if (work.function != 0) {
    kernel = kernels.accepted(work);
    return kernel != nullptr;
  }
  if (work.written.size != 0) return writable.holds(work.written) && readable.holds(work.read);
  if (work.calls_host) return has_called_host;
  const auto event = events.find(work.event());
  return event != events.end() && event->second.context_id == context_id &&
         (work.recorded != 0 || event->second.recorded_after == captures_begun);
}

void Precedents::note_queued(const Work& work, std::uint64_t position) {
  if (work.event() == 0) return;
  Event& event = events.at(work.event());
  event.used_until = position;
  event.stream = work.stream;
  if (work.recorded != 0) event.recorded_at = position;
  event.recorded_after = captures_begun;
}

void Precedents::learn(const Driver& driver, const Work& work) {
  if (!streams.contains(work.stream)) {
    // Work runs in its stream's context, which need not be the caller's.
    cu::Handle owner = 0;
    if (driver.stream_context(work.stream, &owner) != cu::success || owner != context) return;
    streams.insert(work.stream);
  }
  if (work.function != 0) kernels.learn(driver, work);
  has_called_host = has_called_host || work.calls_host;
  writable.learn(driver, work.written);
  readable.learn(driver, work.read);
  if (const auto event = events.find(work.recorded); event != events.end())
    event->second.recorded_after = captures_begun;
}

void Precedents::forget(Kind change, cu::Handle stream) {
  if (change == Kind::stream_destroy) streams.erase(stream);
  if (undoes_kernels(change)) kernels.forget();
  // A module has variables too.
  if (undoes_kernels(change) || change == Kind::changes_memory) {
    readable.forget();
    writable.forget();
  }
  if (change != Kind::ends_context) return;
  context = 0;
  streams.clear();
  has_called_host = false;
}

bool Precedents::has_timing(cu::Handle event) const {
  const auto found = events.find(event);
  return found != events.end() && found->second.has_timing;
}

}  // namespace braid::shim
