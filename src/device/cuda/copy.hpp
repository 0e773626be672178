// Copies on a GPU, between regions of one shape. The GPU is current.
#pragma once

#include <cuda_runtime_api.h>

#include <braid/native.hpp>
#include <braid/shape.hpp>
#include <braid/span.hpp>
#include <span>

#include "device/cuda/copy_kernel.hpp"

namespace braid::detail {

void copy_on_gpu(NativeStream stream, const Region& from, const Region& to);
void copy_together_on_gpu(NativeStream stream, std::span<const CopyRequest> copies);

cudaMemcpy3DParms copy_parameters(const Region& from, const Region& to);

/// A copy as a kernel. Unlike CUDA's own node for a pitched copy, a graph can patch it.
struct CopyLaunch {
  const void* function;
  Shape shape;
  CopyArguments arguments;
};

bool kernels_can_address(const Region& region);
CopyLaunch plan_copy(const Region& from, const Region& to);

}  // namespace braid::detail
