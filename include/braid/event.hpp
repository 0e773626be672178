#pragma once

#include <braid/device.hpp>
#include <braid/native.hpp>

namespace braid {

struct EventOptions {
  /// Lets the event be timed, which makes it slower to record and wait on.
  bool timing = false;
};

/// Owns an event: a snapshot of a stream's work, taken by `Stream::record`. One that was never
/// recorded counts as complete. Any thread may use it.
class Event {
 public:
  explicit Event(Device device, EventOptions options = {});
  /// Takes over the caller's event, and destroys it in the end.
  static Event adopt(Device device, NativeEvent event) noexcept;

  Event(Event&& other) noexcept;
  Event& operator=(Event&& other) noexcept;
  /// Does not wait; streams that wait on the event still do.
  ~Event();

  /// Whether the snapshot's work has finished.
  [[nodiscard]] bool query() const;
  void synchronize() const;
  /// The time from `start` to this event. Throws `UsageError` unless both are timing events that
  /// were recorded and are complete.
  [[nodiscard]] double us_since(const Event& start) const;

  [[nodiscard]] Device device() const noexcept { return device_; }
  [[nodiscard]] NativeEvent native() const noexcept { return event_; }

 private:
  Event(NativeEvent event, Device device) noexcept : device_(device), event_(event) {}

  Device device_;
  NativeEvent event_;
};

}  // namespace braid
