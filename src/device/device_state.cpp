#include "device/device_state.hpp"

#include <algorithm>
#include <utility>

#include "device/drain.hpp"
#include "device/graph_state.hpp"

namespace braid::detail {
namespace {

template <class Handle>
Handle take_idle(std::mutex& mutex, std::vector<Handle>& idle) {
  const std::scoped_lock lock{mutex};
  if (idle.empty()) return nullptr;
  const Handle handle = idle.back();
  idle.pop_back();
  return handle;
}

/// Work that faulted has ended too; the fault is reported by whoever waits for it. Any other failure
/// says nothing about the work.
bool has_ended(Backend& backend, NativeEvent event) noexcept {
  try {
    return backend.query(event);
  } catch (const FaultError&) {
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace

Snapshot::Snapshot(DeviceState& device, NativeStream stream, bool timing)
    : device_(&device), timing_(timing), event_(device.take_event(timing)) {
  try {
    device.backend().record(stream, event_);
  } catch (...) {
    device.give_back(event_, timing);
    throw;
  }
}

Snapshot::~Snapshot() { device_->give_back(event_, timing_); }

DeviceState::DeviceState(std::unique_ptr<Backend> backend, int index)
    : backend_(std::move(backend)),
      index_(index),
      device_pool_(*backend_, Space::device),
      pinned_pool_(*backend_, Space::pinned) {}

std::vector<NativeStream>& DeviceState::idle_streams(int priority) noexcept {
  return idle_streams_[static_cast<std::size_t>(-std::clamp(priority, 1 - static_cast<int>(idle_streams_.size()), 0))];
}

NativeStream DeviceState::take_stream(int priority) {
  NativeStream stream = take_idle(idle_mutex_, idle_streams(priority));
  return stream != nullptr ? stream : backend_->create_stream({.priority = priority});
}

void DeviceState::give_back(NativeStream stream, int priority) noexcept {
  const std::scoped_lock lock{idle_mutex_};
  idle_streams(priority).push_back(stream);
}

NativeEvent DeviceState::take_event(bool timing) {
  NativeEvent event = take_idle(idle_mutex_, idle_events_[timing ? 1 : 0]);
  return event != nullptr ? event : backend_->create_event(timing);
}

void DeviceState::give_back(NativeEvent event, bool timing) noexcept {
  const std::scoped_lock lock{idle_mutex_};
  idle_events_[timing ? 1 : 0].push_back(event);
}

void* DeviceState::allocate(Space space, std::size_t bytes) {
  if (thread_is_capturing()) {
    throw CaptureError{
        "allocation is not allowed during a capture; allocate before it, or use Buffer{stream, size}, which is "
        "captured"};
  }
  if (orphans_.count > 0) release_finished();
  try {
    return pool(space).take(bytes);
  } catch (const MemoryError& error) {
    if (orphans_.count == 0) throw;
    throw MemoryError{std::string{error.what()} + " (destroyed buffers hold " + std::to_string(orphans_.bytes) +
                      " bytes until their flows wait; Flow::temporary reuses memory sooner)"};
  }
}

// What has finished is destroyed after the lock is dropped: a host function's captures may call braid.

void DeviceState::keep_for(NativeStream stream, Belongings belongings) {
  constexpr std::size_t operations_between_polls = 32;
  if (belongings.empty()) return;
  Ref<Snapshot> until;
  try {
    until = make_ref<Snapshot>(*this, stream);
  } catch (...) {
    // Without an event, only the stream can tell when they are free.
    drain(*backend_, stream);
    throw;
  }
  std::vector<Kept> finished;
  const std::scoped_lock lock{kept_mutex_};
  std::deque<Kept>& kept = kept_[stream];
  kept.push_back({std::move(until), std::move(belongings)});
  if (kept.size() % operations_between_polls == 0) take_finished(kept, finished);
}

void DeviceState::keep_for_capture(std::uint64_t capture, const Belongings& belongings) {
  const std::scoped_lock lock{kept_mutex_};
  captured_[capture].add(belongings);
}

Belongings DeviceState::take_captured(std::uint64_t capture) {
  const std::scoped_lock lock{kept_mutex_};
  auto entry = captured_.extract(capture);
  return entry ? std::move(entry.mapped()) : Belongings{};
}

void DeviceState::take_finished(std::deque<Kept>& kept, std::vector<Kept>& finished) noexcept {
  for (; !kept.empty(); kept.pop_front()) {
    if (!has_ended(*backend_, kept.front().until->event())) return;
    finished.push_back(std::move(kept.front()));
  }
}

void DeviceState::release_finished() noexcept {
  std::vector<Kept> finished;
  const std::scoped_lock lock{kept_mutex_};
  for (auto& [stream, kept] : kept_) take_finished(kept, finished);
  std::erase_if(kept_, [](const auto& entry) { return entry.second.empty(); });
}

void DeviceState::release_finished(NativeStream stream) noexcept {
  std::vector<Kept> finished;
  const std::scoped_lock lock{kept_mutex_};
  const auto found = kept_.find(stream);
  if (found == kept_.end()) return;
  take_finished(found->second, finished);
  if (found->second.empty()) kept_.erase(found);
}

}  // namespace braid::detail
