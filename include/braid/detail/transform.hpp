// The loops of `transform`, on both devices.
#pragma once

#include <braid/detail/kernel.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace braid::detail {

/// An argument that the functor receives an element of.
template <class T>
struct Elements {
  const T* data;
};

template <class T>
BRAID_HOST_DEVICE const T& item_of(const Elements<T>& elements, std::size_t index) {
  return elements.data[index];
}
template <class Value>
BRAID_HOST_DEVICE const Value& item_of(const Value& value, std::size_t /*index*/) {
  return value;
}

template <class Value>
inline constexpr std::size_t element_bytes = 0;
template <class T>
inline constexpr std::size_t element_bytes<Elements<T>> = sizeof(T);

inline constexpr std::size_t widest_load_bytes = 16;

/// How a thread takes its items: in `packs` runs of `pack_items` neighbours.
template <class T, class... Values>
struct Packing {
  /// The largest elements fill the widest load, so that a warp's accesses to them leave no gaps.
  static constexpr unsigned pack_items = [] {
    constexpr std::size_t sizes[] = {sizeof(T), element_bytes<Values>...};
    std::size_t largest = 1;
    for (const std::size_t size : sizes) largest = size > largest ? size : largest;
    unsigned items = 1;
    while (2 * largest * items <= widest_load_bytes) items *= 2;
    return items;
  }();

  /// Enough for 32 bytes in flight a thread, which is 64 KiB for a full SM; but the functor is inlined
  /// for each item, so there are at most 16.
  static constexpr unsigned packs = [] {
    const std::size_t loaded = (std::size_t{0} + ... + element_bytes<Values>)*pack_items;
    const unsigned wanted = loaded == 0 || loaded >= 32 ? 1 : loaded >= 16 ? 2 : 4;
    return wanted * pack_items > 16 ? 16 / pack_items : wanted;
  }();
};

#ifdef __CUDACC__
/// Neighbouring elements in registers. They move in words as wide as their size allows, or one by
/// one if their address is not aligned to those.
template <class T, unsigned Count>
union Pack {
  static constexpr std::size_t bytes = sizeof(T) * Count;
  using Word = std::conditional_t<
      bytes % 16 == 0, uint4,
      std::conditional_t<bytes % 8 == 0, uint2,
                         std::conditional_t<bytes % 4 == 0, std::uint32_t,
                                            std::conditional_t<bytes % 2 == 0, std::uint16_t, std::uint8_t>>>>;

  __device__ Pack() {}  // NOLINT(modernize-use-equals-default): T may have no default constructor

  __device__ static bool is_aligned(const T* address) {
    return alignof(T) >= sizeof(Word) || reinterpret_cast<std::uintptr_t>(address) % sizeof(Word) == 0;
  }
  __device__ void load_words(const T* from) {
    Word words[bytes / sizeof(Word)];
#pragma unroll
    for (unsigned i = 0; i < bytes / sizeof(Word); ++i) words[i] = reinterpret_cast<const Word*>(from)[i];
    memcpy(static_cast<void*>(items), words, bytes);
  }
  __device__ void store_words(T* to) const {
    Word words[bytes / sizeof(Word)];
    memcpy(words, static_cast<const void*>(items), bytes);
#pragma unroll
    for (unsigned i = 0; i < bytes / sizeof(Word); ++i) reinterpret_cast<Word*>(to)[i] = words[i];
  }
  __device__ void load_items(const T* from) {
#pragma unroll
    for (unsigned i = 0; i < Count; ++i) ::new (&items[i]) T(from[i]);
  }
  __device__ void store_items(T* to) const {
#pragma unroll
    for (unsigned i = 0; i < Count; ++i) to[i] = items[i];
  }

  T items[Count];
};

/// One thread's share of an argument. Its packs are a warp's width apart.
template <class Layout, class Value>
struct Loaded {
  __device__ Loaded(const Value& given, std::size_t /*first*/) : value(given) {}
  [[nodiscard]] __device__ const Value& at(unsigned /*pack*/, unsigned /*item*/) const { return value; }

  const Value& value;
};

template <class Layout, class T>
struct Loaded<Layout, Elements<T>> {
  __device__ Loaded(const Elements<T>& elements, std::size_t first) {
    constexpr std::size_t apart = std::size_t{warp_lanes} * Layout::pack_items;
    const T* from = elements.data + first;
    if (Pack<T, Layout::pack_items>::is_aligned(from)) {
#pragma unroll
      for (unsigned p = 0; p < Layout::packs; ++p) packs[p].load_words(from + (p * apart));
    } else {
#pragma unroll
      for (unsigned p = 0; p < Layout::packs; ++p) packs[p].load_items(from + (p * apart));
    }
  }
  [[nodiscard]] __device__ const T& at(unsigned pack, unsigned item) const { return packs[pack].items[item]; }

  Pack<T, Layout::pack_items> packs[Layout::packs];
};

template <class Layout, class T, class F, class... Shares>
__device__ __forceinline__ void transform_packs(T* to, const F& functor, const Shares&... shares) {
  constexpr std::size_t apart = std::size_t{warp_lanes} * Layout::pack_items;
#pragma unroll
  for (unsigned p = 0; p < Layout::packs; ++p) {
    Pack<T, Layout::pack_items> pack;
#pragma unroll
    for (unsigned i = 0; i < Layout::pack_items; ++i)
      ::new (&pack.items[i]) T(static_cast<T>(afresh<decltype(shares.at(p, i))...>(functor)(shares.at(p, i)...)));
    if (pack.is_aligned(to)) {
      pack.store_words(to + (p * apart));
    } else {
      pack.store_items(to + (p * apart));
    }
  }
}

/// Warps take whole runs of items, from where the result meets a cache line. The few items before and
/// after the runs go one to a thread, as all do if there are threads enough.
template <class Layout, class T, class F, class... Values>
__global__ void transform_kernel(std::size_t count, T* result, F functor, Values... values) {
  begin_items<F>(count);
  constexpr std::size_t line_bytes = 128;
  constexpr std::size_t run_items = std::size_t{warp_lanes} * Layout::pack_items * Layout::packs;
  const std::size_t threads = std::size_t{gridDim.x} * blockDim.x;
  const std::size_t thread = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;

  const std::size_t head = (0 - reinterpret_cast<std::uintptr_t>(result)) % line_bytes / sizeof(T);
  const std::size_t runs =
      (threads < count || run_items == warp_lanes) && head < count ? (count - head) / run_items : 0;
#pragma unroll 1
  for (std::size_t run = thread / warp_lanes; run < runs; run += threads / warp_lanes) {
    const std::size_t first = head + (run * run_items) + (threadIdx.x % warp_lanes * Layout::pack_items);
    transform_packs<Layout>(result + first, functor, Loaded<Layout, Values>{values, first}...);
  }
#pragma unroll 1
  for (std::size_t rest = thread; rest < count - (runs * run_items); rest += threads) {
    const std::size_t i = rest < head ? rest : rest + (runs * run_items);
    result[i] = static_cast<T>(afresh<decltype(item_of(values, i))...>(functor)(item_of(values, i)...));
  }
}
#endif

struct Transform {
  static constexpr const char* name = "transform";

#ifdef __CUDACC__
  template <class Pointer, class F, class... Values>
  static const void* on_gpu() {
    using T = std::remove_pointer_t<Pointer>;
    return reinterpret_cast<const void*>(&transform_kernel<Packing<T, Values...>, T, F, Values...>);
  }
#endif

  template <class Compiler, class T, class F, class... Values>
  static void on_host(std::size_t begin, std::size_t end, std::size_t /*count*/, T* result, F functor,
                      Values... values) {
    in_strips(begin, end, [&](std::size_t i) {
      result[i] = static_cast<T>(afresh<decltype(item_of(values, i))...>(functor)(item_of(values, i)...));
    });
  }
};

/// What `with_passed` is given for an argument of `transform`.
template <class A>
const A& by_element(const A& argument) {
  return argument;
}
template <class T>
Elements<std::remove_const_t<T>> by_element(const Access<T>& access) {
  static_assert(std::is_const_v<T>, "braid: a transform has one result; give its arguments as in(x)");
  static_assert(std::is_trivially_copyable_v<T>, "braid: elements must be trivially copyable");
  return {passed(access)};
}

/// The arrays among a transform's arguments.
template <std::size_t MaxOperands>
struct OperandList {
  template <class A>
  void add(const A& /*value*/) {}
  template <class T>
  void add(const Access<T>& access) {
    arrays[count++] = {access.declared.region, sizeof(T)};
  }

  Operand arrays[MaxOperands];
  std::size_t count = 0;
};

/// Calls `use(launch, declarations)`.
template <class Compiler, class Use, class T, class F, class... Args>
auto with_transform_launch(const Use& use, const Access<T>& result, const F& functor, const Args&... args) {
  static_assert(!std::is_const_v<T>, "braid: give the result as out(x)");
  static_assert(std::is_trivially_copyable_v<T>, "braid: elements must be trivially copyable");
  const DeclarationList<Access<T>, Args...> declared{result, args...};
  OperandList<1 + sizeof...(Args)> list;
  list.add(result);
  (list.add(args), ...);
  const Region& region = result.declared.region;
  return with_passed(
      [&]<class... Values>(const Values&... values) {
        constexpr bool on_host = has_host_code<F, decltype(item_of(values, 0))...>;
        static_assert(
            !on_host || std::is_invocable_r_v<T, F&, decltype(item_of(values, 0))...>,
            "braid: the functor cannot be called with these elements and values, or does not return the result's type");
        using Layout = Packing<T, Values...>;
        const Work work{Spread::wide,
                        {region.row_bytes / sizeof(T) * region.rows * region.slices},
                        Layout::pack_items * Layout::packs};
        return with_functor_launch<Compiler, Transform, F, on_host>(
            [&](const Launch& launch) { return use(launch, declared.view()); }, {work, list.arrays, list.count},
            passed(result), functor, values...);
      },
      by_element(args)...);
}

}  // namespace braid::detail
