#pragma once

#include <cuda_runtime_api.h>

#include <mutex>

#include "device/backend.hpp"

namespace braid::detail {

/// One GPU's allocator; that GPU must be current. Device memory comes from a CUDA memory pool of
/// braid's own, because `cudaFree` waits for the whole device and freeing to a pool does not.
class GpuMemory {
 public:
  GpuMemory(int index, std::size_t capacity) : index_(index), capacity_(capacity) {}

  void* allocate(Space space, std::size_t bytes);
  void free(Space space, void* data) noexcept;
  void* allocate_on(NativeStream stream, std::size_t bytes);
  void trim();

  static Location locate(const void* data, std::size_t bytes);

 private:
  void start();

  int index_;
  std::size_t capacity_;
  std::once_flag started_;
  /// Null on a GPU without memory pools, such as some virtual ones.
  cudaMemPool_t pool_ = nullptr;
  /// Holds only allocations and frees, so waiting for it waits for no work.
  NativeStream stream_ = nullptr;
};

}  // namespace braid::detail
