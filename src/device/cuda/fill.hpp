#pragma once

#include "device/backend.hpp"
#include "device/cuda/fill_kernel.hpp"

namespace braid::detail {

struct FillLaunch {
  const void* function;
  Shape shape;
  FillArguments arguments;
};

/// The kernel that repeats a pattern over `to`.
FillLaunch plan_fill(const Region& to, const void* pattern, std::size_t pattern_bytes);

/// Repeats a pattern over memory that the current GPU can address.
void fill_on_gpu(NativeStream stream, const Region& to, const void* pattern, std::size_t pattern_bytes);

}  // namespace braid::detail
