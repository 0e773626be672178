// Kernels and functors in the form that either device launches.
#pragma once

#include <braid/detail/arguments.hpp>
#include <braid/shape.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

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

/// How a kernel takes its items, and so which shapes it can be given.
enum class Spread : std::uint8_t {
  /// A thread for each item.
  thread_each,
  /// Any grid, through which the threads stride along each axis.
  strided,
  /// The same along one axis; but with fewer threads than items, each takes several at once.
  wide,
  /// Blocks that share the items equally, with no more than their threads take at once.
  tiles,
};

inline constexpr unsigned warp_lanes = 32;

/// Items for which the device chooses the shape.
struct Work {
  Spread spread = Spread::strided;
  Extent extent = {};
  unsigned items_at_once = 1;
  std::size_t shared_bytes = 0;
  std::size_t shared_bytes_per_thread = 0;
  /// Whether the kernel uses programmatic dependent launch, which favours larger blocks.
  bool starts_early = false;

  friend bool operator==(const Work&, const Work&) = default;
};

/// An array that a step takes element by element.
struct Operand {
  Region region;
  std::size_t element_bytes = 0;
};

/// What a launch has in place of a shape, and what must hold of it.
struct Unshaped {
  Work work;
  /// Each must have one element for each item. The first may be written, and so must not partly
  /// overlap another.
  const Operand* arrays = nullptr;
  std::size_t array_count = 0;
  /// For `Spread::tiles`.
  std::size_t key_count = 0;
  /// So many of a strided kernel's first arguments hold its extent, which alone decides its shape.
  std::size_t extent_arguments = 1;
};

struct Launch {
  Kernel kernel = {};
  Shape shape = {};
  /// A functor's item count.
  std::size_t items = 0;
  Arguments arguments = {};
  /// Null if the caller gave the shape, and once the launch is prepared.
  const Unshaped* unshaped = nullptr;
};

/// The type's name within `type_name`'s signature, or `fallback` for a lambda. It lives for ever.
const char* name_in_signature(const char* signature, const char* fallback);

template <class Kind, class F>
const char* type_name() {
  static const char* const name = name_in_signature(__PRETTY_FUNCTION__, Kind::name);
  return name;
}

/// The result of `braid::early_start`.
template <class F>
struct EarlyStart : F {};

template <class F>
inline constexpr bool starts_early = false;
template <class F>
inline constexpr bool starts_early<EarlyStart<F>> = true;

template <class F>
struct Unmarked : std::type_identity<F> {};
template <class F>
struct Unmarked<EarlyStart<F>> : std::type_identity<F> {};

/// Programmatic dependent launch hides part of a launch, but costs something in every block.
/// On Hopper it still gains at this size, and takes 60% longer at four times it.
inline constexpr std::size_t max_items_for_early_start = std::size_t{1} << 18U;

/// Up to this many, `for_each` has a thread for each item. Even the test for a further one costs such a
/// short kernel 5%.
inline constexpr std::size_t max_items_without_strides = std::size_t{1} << 20U;

#ifdef __CUDACC__
/// Every functor's kernel calls this before it touches memory.
template <class F>
__device__ void begin_items(std::size_t count) {
  if (starts_early<F> && count <= max_items_for_early_start) await_predecessor();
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
template <class F>
inline constexpr bool is_device_lambda<EarlyStart<F>> = is_device_lambda<F>;

/// Whether the host may be asked to call the functor. clang, unlike nvcc, sees that the host cannot
/// call a `__device__` function.
template <class F, class... Args>
inline constexpr bool has_host_code =
#if defined(__clang__) && defined(__CUDA__)
    std::is_invocable_v<F&, Args...>;
#else
    !is_device_lambda<F>;
#endif

/// Stands in on the host for a call of a `__device__` lambda, and fails as nvcc's stubs do.
[[noreturn]] int no_host_code();

/// The functor for one item: itself, or a copy if calling it may change it. So no item sees what
/// another left, whichever thread runs them.
template <class... Args, class F>
BRAID_HOST_DEVICE decltype(auto) afresh(const F& functor) {
  if constexpr (std::is_invocable_v<const F&, const Args&...>) {
    return functor;
  } else {
    return F{functor};
  }
}

/// `Kernel::on_host` for a kind of step. `Kind::on_host` takes a range of items, and then copies of
/// the kernel's arguments.
template <class Compiler, class Kind, class... Stored>
struct OnHost {
  static void run(void* const* values, std::size_t begin, std::size_t end) {
    [&]<std::size_t... I>(std::index_sequence<I...> /*unused*/) {
      Kind::template on_host<Compiler>(begin, end, *static_cast<const Stored*>(values[I])...);
    }(std::index_sequence_for<Stored...>{});
  }
};

/// Calls `item` on a range of independent items, in a form that compilers vectorise: at -O2, GCC
/// does so only for a loop that needs neither a check for aliasing nor a remainder.
template <class Item>
[[gnu::always_inline]] inline void in_strips(std::size_t begin, std::size_t end, const Item& item) {
  constexpr std::size_t strip = 64;
  for (; end - begin >= strip; begin += strip) {
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (std::size_t i = 0; i < strip; ++i) item(begin + i);
  }
  for (; begin < end; ++begin) item(begin);
}

/// Gives `use` the launch of `Kind`'s kernel for the functor `F`. The kernel's arguments are the item
/// count and `stored`.
template <class Compiler, class Kind, class F, bool HasHostCode, class Use, class... Stored>
auto with_functor_launch(const Use& use, Unshaped unshaped, const Stored&... stored) {
  Kernel kernel{nullptr, nullptr, type_name<Kind, typename Unmarked<F>::type>()};
#ifdef __CUDACC__
  kernel.on_gpu = Kind::template on_gpu<Stored...>();
#endif
  if constexpr (HasHostCode) kernel.on_host = &OnHost<Compiler, Kind, std::size_t, Stored...>::run;
  const Extent& extent = unshaped.work.extent;
  const std::size_t items = extent.x * extent.y * extent.z;
  unshaped.work.starts_early = starts_early<F> && items <= max_items_for_early_start;
  ArgumentList<std::size_t, Stored...> list{items, stored...};
  return use(Launch{kernel, {}, items, list.view(), &unshaped});
}

}  // namespace braid::detail
