#include "device/device_state.hpp"

#include <algorithm>
#include <utility>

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

}  // namespace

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
  if (orphans_.count > 0) keeper_.release_finished();
  try {
    return pool(space).take(bytes);
  } catch (const MemoryError& error) {
    if (orphans_.count == 0) throw;
    throw MemoryError{
        std::string{error.what()} + " (destroyed buffers hold " + std::to_string(orphans_.bytes) +
        " bytes until their flows wait or their streams are synchronized; Flow::temporary reuses memory sooner)"};
  }
}

}  // namespace braid::detail
