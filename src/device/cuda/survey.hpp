#pragma once

#include <cuda_runtime_api.h>

#include <braid/device.hpp>

namespace braid::detail {

/// Reads the answers of `cudaGetDeviceCount` and `cudaDriverGetVersion`, which is 0 with no driver.
GpuSurvey interpret_survey(cudaError_t status, int count, int driver_version);

Profile read_profile(int index);

}  // namespace braid::detail
