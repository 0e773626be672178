// What differs between the CUDA toolkits that braid builds with. Its code is written for CUDA 13.
#pragma once

#include <cuda_runtime_api.h>

#if CUDART_VERSION < 13000
namespace braid::detail {

// CUDA 13 gave the plain names to the forms that take edge data. Within this namespace, these hide CUDA 12's plain
// forms. NOLINTBEGIN(readability-identifier-naming)
inline constexpr auto cudaGraphAddDependencies = ::cudaGraphAddDependencies_v2;
inline constexpr auto cudaGraphAddNode = ::cudaGraphAddNode_v2;
inline constexpr auto cudaGraphNodeGetDependencies = ::cudaGraphNodeGetDependencies_v2;
inline constexpr auto cudaGraphNodeGetDependentNodes = ::cudaGraphNodeGetDependentNodes_v2;
inline constexpr auto cudaStreamGetCaptureInfo = ::cudaStreamGetCaptureInfo_v3;
// NOLINTEND(readability-identifier-naming)

}  // namespace braid::detail
#endif
