// The few driver functions that braid calls. The runtime finds them, so nothing links to the driver.
#pragma once

#include <cuda.h>

#include <braid/error.hpp>
#include <string>

#include "device/cuda/call.hpp"

namespace braid::detail {

template <class Function>
Function* driver_function(const char* name) {
  constexpr unsigned signatures_of_version = 12000;
  void* function = nullptr;
  BRAID_CUDA(cudaGetDriverEntryPointByVersion, name, &function, signatures_of_version, cudaEnableLegacyStream, nullptr);
  if (function == nullptr) throw DeviceError{std::string{"the driver has no "} + name};
  return reinterpret_cast<Function*>(function);
}

/// Makes a GPU current for a scope of calls to the driver. A new thread has no context until the
/// runtime needs one, and some of the driver's calls then crash.
class DriverScope {
 public:
  explicit DriverScope(int index) : current_(index) {
    static const auto get_context = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
    CUcontext context = nullptr;
    if (get_context(&context) != CUDA_SUCCESS || context == nullptr) BRAID_CUDA(cudaSetDevice, index);
  }

 private:
  CurrentDevice current_;
};

}  // namespace braid::detail
