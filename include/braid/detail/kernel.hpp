// Kernels and functors in the form that either device launches.
#pragma once

#include <braid/detail/arguments.hpp>
#include <braid/shape.hpp>
#include <cstddef>
#include <type_traits>
#include <utility>

// nvcc gives a `__device__`-only function a host body that calls `exit(1)`, and nothing at compile
// time tells it from a real one. This sends the file's calls of `exit` through braid, which turns
// one made by a functor on the host device into an error, and passes every other one on.
#if defined(__CUDACC__) && !defined(__CUDA_ARCH__)
#pragma redefine_extname exit braid_exit
#endif

namespace braid::detail {

/// Templates whose bodies depend on the compiler take this tag, so that a `.cpp` and a `.cu` file
/// never define one symbol in two ways.
#ifdef __CUDACC__
using ThisCompiler = struct CudaCompiler;
#else
using ThisCompiler = struct HostCompiler;
#endif

struct Kernel {
  /// The `__global__` function; null for a functor that nvcc did not compile.
  const void* on_gpu = nullptr;
  /// Runs items [begin, end) of a functor; null for a `__global__` kernel.
  void (*on_host)(void* const* values, std::size_t begin, std::size_t end) = nullptr;
  /// A functor's name. The device looks up a `__global__` kernel's.
  const char* name = nullptr;
  /// The device's own handle for it, once it is prepared.
  void* loaded = nullptr;
  /// Whether it was compiled for a GPU on which `await_predecessor` does its job, and is on one.
  bool can_start_early = false;
};

struct Launch {
  Kernel kernel = {};
  Shape shape = {};
  /// A functor's item count.
  std::size_t items = 0;
  Arguments arguments = {};
};

/// The type's name within `type_name`'s signature, or `fallback` for a lambda. It lives for ever.
const char* name_in_signature(const char* signature, const char* fallback);

template <class F>
const char* type_name() {
  static const char* const name = name_in_signature(__PRETTY_FUNCTION__, "for_each");
  return name;
}

/// Starting early hides part of a launch, but costs something in every block, even where no kernel
/// starts early. On an H200 it breaks even at this size, and takes 60% longer at four times it.
inline constexpr std::size_t most_items_for_early_start = std::size_t{1} << 18U;

/// A thread for each item. Throws `UsageError` for more than one grid holds, about 2^39.
Shape shape_for_items(const CountHere& items, const char* name);

#ifdef __CUDACC__
template <class F, class... Values>
__global__ void for_each_kernel(std::size_t count, F functor, Values... values) {
  if (count <= most_items_for_early_start) await_predecessor();
  const std::size_t i = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (i < count) functor(i, values...);
}

/// A `__device__` lambda has no call operator on the host, not even one that exits.
template <class F>
inline constexpr bool is_device_lambda =
#ifdef __CUDACC_EXTENDED_LAMBDA__
    __nv_is_extended_device_lambda_closure_type(F);
#else
    false;
#endif
#else
template <class F>
inline constexpr bool is_device_lambda = false;
#endif

template <class Compiler, class F, class... Values>
struct ForEach {
  static void on_host(void* const* values, std::size_t begin, std::size_t end) {
    run(values, begin, end, std::index_sequence_for<Values...>{});
  }

  template <std::size_t... I>
  static void run(void* const* values, std::size_t begin, std::size_t end, std::index_sequence<I...> /*unused*/) {
    loop(begin, end, *static_cast<const F*>(values[1]), *static_cast<const Values*>(values[I + 2])...);
  }

  static void loop(std::size_t begin, std::size_t end, F functor, Values... values) {
    for (std::size_t i = begin; i < end; ++i) functor(i, values...);
  }

  static Kernel kernel() {
    Kernel result{nullptr, nullptr, type_name<F>()};
#ifdef __CUDACC__
    result.on_gpu = reinterpret_cast<const void*>(&for_each_kernel<F, Values...>);
#endif
#if defined(__clang__) && defined(__CUDA__)
    // clang, unlike nvcc, sees that the host cannot call a `__device__` function.
    constexpr bool has_host_code = std::is_invocable_v<F&, std::size_t, Values&...>;
#else
    constexpr bool has_host_code = !is_device_lambda<F>;
#endif
    if constexpr (has_host_code) {
      static_assert(std::is_invocable_v<F&, std::size_t, Values&...>,
                    "braid: the functor cannot be called with (index, arguments...); `in` gives a pointer to const");
      result.on_host = &on_host;
    }
    return result;
  }
};

template <class Compiler, class Use, class F, class... Values>
auto with_functor_launch(const Use& use, const CountHere& items, const F& functor, const Values&... values) {
  const Kernel kernel = ForEach<Compiler, F, Values...>::kernel();
  ArgumentList<std::size_t, F, Values...> list{items.count, functor, values...};
  return use(Launch{kernel, shape_for_items(items, kernel.name), items.count, list.view()});
}

template <class Value, class Param>
inline constexpr bool fits_parameter =
    std::is_convertible_v<const Value&, Param> && !(std::is_pointer_v<Value> && std::is_arithmetic_v<Param>);

template <class Use, class... Params, class... Values>
auto with_kernel_launch(const Use& use, void (*kernel)(Params...), const Shape& shape, const Values&... values) {
  static_assert(sizeof...(Params) == sizeof...(Values), "braid: the kernel takes another number of arguments");
  if constexpr (sizeof...(Params) == sizeof...(Values)) {
    static_assert((fits_parameter<Values, Params> && ...),
                  "braid: an argument does not fit the kernel's parameter; `in` gives a pointer to const");
    return [&](const Params&... converted) {
      ArgumentList<Params...> list{converted...};
      return use(Launch{Kernel{reinterpret_cast<const void*>(kernel)}, shape, 0, list.view()});
    }(static_cast<Params>(values)...);
  }
}

}  // namespace braid::detail
