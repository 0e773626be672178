#include "device/cuda/survey.hpp"

#include <cstdlib>
#include <string>

#include "device/cuda/call.hpp"
#include "hardware/limits.hpp"

namespace braid {
namespace detail {
namespace {

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

}  // namespace

GpuSurvey interpret_survey(cudaError_t status, int count, int driver_version) {
  if (status == cudaSuccess && count > 0) {
    return {GpuStatus::ready, count,
            std::to_string(count) + (count == 1 ? " GPU" : " GPUs") + ", with a driver for CUDA " +
                version_text(driver_version)};
  }
  if (status == cudaSuccess || status == cudaErrorNoDevice) {
    return {GpuStatus::no_gpu, 0,
            "no GPU: an NVIDIA driver is installed, but shows this process none; check nvidia-smi and "
            "CUDA_VISIBLE_DEVICES"};
  }
  if (driver_version == 0 || status == cudaErrorStubLibrary) {
    return {GpuStatus::no_driver, 0, "no driver: NVIDIA's driver is not installed, or not passed into this container"};
  }
  if (status == cudaErrorInsufficientDriver) {
    return {GpuStatus::old_driver, 0,
            "outdated driver: it supports CUDA " + version_text(driver_version) + ", but braid was built with " +
                version_text(CUDART_VERSION) + "; update the driver, or build with an older toolkit"};
  }
  return {GpuStatus::broken, 0,
          std::string{"CUDA failed to start: "} + cudaGetErrorString(status) + "; check nvidia-smi"};
}

Profile read_profile(int index) {
  cudaDeviceProp gpu{};
  BRAID_CUDA(cudaGetDeviceProperties, &gpu, index);
  Profile profile;
  profile.name = gpu.name;
  profile.compute_major = gpu.major;
  profile.compute_minor = gpu.minor;
  profile.memory_bytes = gpu.totalGlobalMem;
  profile.copy_engines = gpu.asyncEngineCount;
  profile.concurrent_kernels = gpu.concurrentKernels != 0;
  profile.hardware_queues = hardware::hardware_queues(std::getenv("CUDA_DEVICE_MAX_CONNECTIONS"));
  profile.concurrent_managed_access = gpu.concurrentManagedAccess != 0;
  profile.cooperative_launch = gpu.cooperativeLaunch != 0;
  profile.cluster_launch = gpu.clusterLaunch != 0;
  profile.sm_count = gpu.multiProcessorCount;
  profile.warp_size = gpu.warpSize;
  profile.max_threads_per_sm = gpu.maxThreadsPerMultiProcessor;
  profile.max_blocks_per_sm = gpu.maxBlocksPerMultiProcessor;
  profile.registers_per_sm = gpu.regsPerMultiprocessor;
  profile.shared_bytes_per_sm = gpu.sharedMemPerMultiprocessor;
  profile.max_threads_per_block = gpu.maxThreadsPerBlock;
  profile.max_shared_bytes_per_block = gpu.sharedMemPerBlockOptin;
  profile.max_block = {gpu.maxThreadsDim[0], gpu.maxThreadsDim[1], gpu.maxThreadsDim[2]};
  profile.max_grid = {gpu.maxGridSize[0], gpu.maxGridSize[1], gpu.maxGridSize[2]};
  return profile;
}

}  // namespace detail

GpuSurvey survey_gpus() {
  int count = 0;
  int driver_version = 0;
  const cudaError_t status = detail::attempt(cudaGetDeviceCount, &count);
  if (detail::attempt(cudaDriverGetVersion, &driver_version) != cudaSuccess) driver_version = 0;
  return detail::interpret_survey(status, count, driver_version);
}

}  // namespace braid
