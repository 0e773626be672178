// What braid shares with CUDA's headers, without including them.
#pragma once

struct CUstream_st;
struct CUevent_st;

/// Marks a functor's call operator so that it runs on a GPU and on the host device.
#ifdef __CUDACC__
#define BRAID_HOST_DEVICE __host__ __device__
#else
#define BRAID_HOST_DEVICE
#endif

namespace braid {

/// The same types as `cudaStream_t` and `cudaEvent_t`. On the host device they are opaque names.
using NativeStream = CUstream_st*;
using NativeEvent = CUevent_st*;

}  // namespace braid
