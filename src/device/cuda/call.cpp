#include "device/cuda/call.hpp"

#include <braid/error.hpp>
#include <cstdio>
#include <string>

namespace braid::detail {
namespace {

bool ruins_context(cudaError_t status) {
  switch (status) {
    case cudaErrorIllegalAddress:
    case cudaErrorLaunchTimeout:
    case cudaErrorAssert:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorECCUncorrectable:
    case cudaErrorNvlinkUncorrectable:
    case cudaErrorExternalDevice:
      return true;
    default:
      return false;
  }
}

std::string describe(cudaError_t status) {
  return std::string{cudaGetErrorString(status)} + " (" + cudaGetErrorName(status) + ")";
}

}  // namespace

void throw_cuda_error(const char* call, cudaError_t status) {
  // A fault surfaces in whichever call comes next, so that call's name would mislead.
  if (ruins_context(status)) throw FaultError{describe(status) + "; this process cannot use the GPU again"};
  const std::string message = std::string{call} + " failed: " + describe(status);
  if (status == cudaErrorMemoryAllocation) throw MemoryError{message};
  throw DeviceError{message};
}

void check_quietly(const char* call, cudaError_t status) noexcept {
  if (status == cudaSuccess || status == cudaErrorCudartUnloading || ruins_context(status)) return;
  std::fprintf(stderr, "braid: %s failed: %s\n", call, cudaGetErrorName(status));
}

}  // namespace braid::detail
