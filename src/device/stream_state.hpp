#pragma once

#include <memory>

#include "device/device_state.hpp"

namespace braid::detail {

/// What a `Stream` and the buffers allocated on it share.
class StreamState final : public Counted {
 public:
  StreamState(DeviceState& device, NativeStream stream, bool owned)
      : device_(&device), stream_(stream), owned_(owned) {}
  ~StreamState() override {
    if (owned_) device_->backend().destroy(stream_);
  }

  [[nodiscard]] DeviceState& device() const noexcept { return *device_; }
  [[nodiscard]] Backend& backend() const noexcept { return device_->backend(); }
  [[nodiscard]] NativeStream native() const noexcept { return stream_; }
  [[nodiscard]] const std::shared_ptr<FailureSlot>& failure() const noexcept { return failure_; }

 private:
  DeviceState* device_;
  NativeStream stream_;
  bool owned_;
  std::shared_ptr<FailureSlot> failure_ = std::make_shared<FailureSlot>();
};

}  // namespace braid::detail
