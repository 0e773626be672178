#include "device/snapshot.hpp"

#include "device/device_state.hpp"

namespace braid::detail {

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

}  // namespace braid::detail
