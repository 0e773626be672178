// What differs between the CUDA toolkits that braid builds with. Its code is written for CUDA 13.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace braid::detail {

/// `cudaMemcpyBatchAsync` with one set of attributes.
inline cudaError_t memcpy_batch(void** to, void** from, std::size_t* bytes, std::size_t count,
                                cudaMemcpyAttributes* attributes, std::size_t* first, cudaStream_t stream) {
#if CUDART_VERSION < 13000
  std::size_t failed = 0;
  return cudaMemcpyBatchAsync(to, from, bytes, count, attributes, first, 1, &failed, stream);
#else
  return cudaMemcpyBatchAsync(to, from, bytes, count, attributes, first, 1, stream);
#endif
}

#if CUDART_VERSION < 13000
// CUDA 13 gave the plain names to the forms that take edge data. Within this namespace, these hide CUDA 12's plain
// forms. NOLINTBEGIN(readability-identifier-naming)
inline constexpr auto cudaGraphAddDependencies = ::cudaGraphAddDependencies_v2;
inline constexpr auto cudaGraphAddNode = ::cudaGraphAddNode_v2;
inline constexpr auto cudaGraphNodeGetDependencies = ::cudaGraphNodeGetDependencies_v2;
inline constexpr auto cudaGraphNodeGetDependentNodes = ::cudaGraphNodeGetDependentNodes_v2;
inline constexpr auto cudaStreamGetCaptureInfo = ::cudaStreamGetCaptureInfo_v3;
// NOLINTEND(readability-identifier-naming)
#endif

}  // namespace braid::detail
