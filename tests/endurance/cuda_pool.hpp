// Readings of one of CUDA's memory pools.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

namespace braid::test {

struct CudaPool {
  std::function<std::size_t()> used_bytes;
  std::function<std::size_t()> reserved_bytes;
};

/// The pool that this device memory came from, if the driver knows of one.
std::optional<CudaPool> cuda_pool_of(const void* data);

}  // namespace braid::test
