#pragma once

#include <exception>
#include <memory>
#include <mutex>

#include "device/device_state.hpp"

namespace braid::detail {

/// What a `Stream` and the buffers allocated on it share.
class StreamState final : public Counted {
 public:
  /// The first exception from a host function. These hold it apart from the stream, since they
  /// may not call CUDA, as destroying the stream would.
  struct Failure {
    std::mutex mutex;
    std::exception_ptr error;
  };

  StreamState(DeviceState& device, NativeStream stream, bool owned)
      : device_(&device), stream_(stream), owned_(owned) {}
  ~StreamState() override {
    if (owned_) device_->backend().destroy(stream_);
  }

  [[nodiscard]] DeviceState& device() const noexcept { return *device_; }
  [[nodiscard]] Backend& backend() const noexcept { return device_->backend(); }
  [[nodiscard]] NativeStream native() const noexcept { return stream_; }
  [[nodiscard]] const std::shared_ptr<Failure>& failure() const noexcept { return failure_; }

 private:
  DeviceState* device_;
  NativeStream stream_;
  bool owned_;
  std::shared_ptr<Failure> failure_ = std::make_shared<Failure>();
};

}  // namespace braid::detail
