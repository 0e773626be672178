// The loops of `for_each`, on both devices.
#pragma once

#include <braid/detail/kernel.hpp>
#include <cstddef>
#include <type_traits>

namespace braid::detail {

#ifdef __CUDACC__
// The loops are not unrolled, as that would cost each thread a 64-bit division.

template <class F, class... Values>
__global__ void for_each_kernel(std::size_t count, const F functor, const Values... values) {
  std::size_t i = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  // Each block keeps some threads, which wait for it. What need not follow the wait comes before it.
  if (i >= count) return;
  if (count <= max_items_without_strides) [[likely]] {
    begin_items<F>(count);
    afresh<std::size_t, Values...>(functor)(std::size_t{i}, values...);
    return;
  }
#pragma unroll 1
  do {
    afresh<std::size_t, Values...>(functor)(std::size_t{i}, values...);
    i += std::size_t{gridDim.x} * blockDim.x;
  } while (i < count);
}

template <int Axes, class F, class... Values>
__global__ void for_each_box_kernel(std::size_t count, Extent extent, const F functor, const Values... values) {
  begin_items<F>(count);
  const auto plane = [&](auto... z) {
#pragma unroll 1
    for (std::size_t x = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x; x < extent.x;
         x += std::size_t{gridDim.x} * blockDim.x) {
#pragma unroll 1
      for (std::size_t y = (blockIdx.y * blockDim.y) + threadIdx.y; y < extent.y; y += gridDim.y * blockDim.y) {
        afresh<std::size_t, std::size_t, decltype(z)..., Values...>(functor)(std::size_t{x}, std::size_t{y},
                                                                             std::size_t{z}..., values...);
      }
    }
  };
  if constexpr (Axes == 2) {
    plane();
  } else {
#pragma unroll 1
    for (std::size_t z = (blockIdx.z * blockDim.z) + threadIdx.z; z < extent.z; z += gridDim.z * blockDim.z) plane(z);
  }
}
#endif

struct ForEach {
  static constexpr const char* name = "for_each";

#ifdef __CUDACC__
  template <class... Stored>
  static const void* on_gpu() {
    return reinterpret_cast<const void*>(&for_each_kernel<Stored...>);
  }
#endif

  template <class Compiler, class F, class... Values>
  static void on_host(std::size_t begin, std::size_t end, std::size_t /*count*/, const F functor,
                      const Values... values) {
    in_strips(begin, end, [&](std::size_t i) { afresh<std::size_t, Values...>(functor)(i, values...); });
  }
};

template <int Axes>
struct ForEachInBox {
  static constexpr const char* name = "for_each";

#ifdef __CUDACC__
  template <class, class... Stored>
  static const void* on_gpu() {
    return reinterpret_cast<const void*>(&for_each_box_kernel<Axes, Stored...>);
  }
#endif

  template <class Compiler, class F, class... Values>
  static void on_host(std::size_t begin, std::size_t end, std::size_t /*count*/, Extent extent, const F functor,
                      const Values... values) {
    std::size_t first = begin % extent.x;
    std::size_t y = begin / extent.x % extent.y;
    std::size_t z = begin / extent.x / extent.y;
    for (std::size_t left = end - begin; left > 0; first = 0) {
      const std::size_t run = left < extent.x - first ? left : extent.x - first;
      in_strips(first, first + run, [&](std::size_t x) {
        if constexpr (Axes == 2) {
          afresh<std::size_t, std::size_t, Values...>(functor)(x, std::size_t{y}, values...);
        } else {
          afresh<std::size_t, std::size_t, std::size_t, Values...>(functor)(x, std::size_t{y}, std::size_t{z},
                                                                            values...);
        }
      });
      left -= run;
      if (++y == extent.y) {
        y = 0;
        ++z;
      }
    }
  }
};

/// Whether the host device can run the functor; one that has host code must take these arguments.
template <class F, class... Args>
constexpr bool runs_on_host() {
  if constexpr (has_host_code<F, Args...>) {
    static_assert(std::is_invocable_v<F&, Args...>,
                  "braid: the functor cannot be called with (an index for each axis, arguments...); `in` gives a "
                  "pointer to const");
    return std::is_invocable_v<F&, Args...>;
  } else {
    return false;
  }
}

template <class Compiler, int Axes, class F>
struct ForEachLaunch {
  Extent extent;
  const F& functor;

  template <class Use, class... Values>
  auto operator()(const Use& use, const Values&... values) const {
    using Index = std::size_t;
    const Unshaped unshaped{.work = {Spread::strided, extent}, .extent_arguments = Axes == 1 ? 1 : 2};
    if constexpr (Axes == 1) {
      return with_functor_launch<Compiler, ForEach, F, runs_on_host<F, Index, const Values&...>()>(use, unshaped,
                                                                                                   functor, values...);
    } else if constexpr (Axes == 2) {
      return with_functor_launch<Compiler, ForEachInBox<2>, F, runs_on_host<F, Index, Index, const Values&...>()>(
          use, unshaped, extent, functor, values...);
    } else {
      return with_functor_launch<Compiler, ForEachInBox<3>, F,
                                 runs_on_host<F, Index, Index, Index, const Values&...>()>(use, unshaped, extent,
                                                                                           functor, values...);
    }
  }
};

}  // namespace braid::detail
