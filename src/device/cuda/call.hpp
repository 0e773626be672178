// How braid calls the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

namespace braid::detail {

bool ruins_context(cudaError_t status);

/// Throws `FaultError` for an error that ruins the context, and a fitting error for others.
[[noreturn]] void throw_cuda_error(const char* call, cudaError_t status);

/// Makes a CUDA call and returns its status. A failure is taken out of the thread's last-error slot
/// again, unless the caller had left an error there: the slot then stays set.
template <class Function, class... Args>
cudaError_t attempt(Function function, Args... args) noexcept {
  const cudaError_t callers = cudaPeekAtLastError();
  const cudaError_t status = function(args...);
  if (status != cudaSuccess && callers == cudaSuccess) cudaGetLastError();
  return status;
}

inline void check(const char* call, cudaError_t status) {
  if (status != cudaSuccess) throw_cuda_error(call, status);
}

#define BRAID_CUDA(function, ...) \
  ::braid::detail::check(#function, ::braid::detail::attempt(function __VA_OPT__(, ) __VA_ARGS__))

/// For destructors: reports a failure on standard error, unless CUDA is already ruined or gone.
void check_quietly(const char* call, cudaError_t status) noexcept;

#define BRAID_CUDA_QUIETLY(function, ...) \
  ::braid::detail::check_quietly(#function, ::braid::detail::attempt(function, __VA_ARGS__))

/// Makes a GPU current for a scope, and then the caller's again. If that fails, so does the call
/// made in the scope, which reports it.
class CurrentDevice {
 public:
  explicit CurrentDevice(int index) noexcept {
    if (attempt(cudaGetDevice, &callers_) != cudaSuccess) callers_ = index;
    switched_ = callers_ != index;
    if (switched_) BRAID_CUDA_QUIETLY(cudaSetDevice, index);
  }
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice() {
    if (switched_) BRAID_CUDA_QUIETLY(cudaSetDevice, callers_);
  }

 private:
  int callers_ = 0;
  bool switched_ = false;
};

/// The same, for calls that CUDA deems unsafe during a capture. braid's touch only what it names, so
/// they are let through, and spoil no capture that another thread has open.
class BesideCaptures {
 public:
  explicit BesideCaptures(int index) noexcept : current_(index) { exchange(); }
  BesideCaptures(const BesideCaptures&) = delete;
  BesideCaptures& operator=(const BesideCaptures&) = delete;
  ~BesideCaptures() { exchange(); }

 private:
  void exchange() noexcept { BRAID_CUDA_QUIETLY(cudaThreadExchangeStreamCaptureMode, &mode_); }

  CurrentDevice current_;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace braid::detail
