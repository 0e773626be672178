// A pipeline's arrays and body, in the form that the compiled core takes.
#pragma once

#include <braid/access.hpp>
#include <braid/chunk.hpp>
#include <braid/feed.hpp>
#include <braid/file.hpp>
#include <cstddef>
#include <source_location>
#include <string>
#include <type_traits>
#include <utility>

namespace braid {

/// An output's length: `elements` for every `per` elements of the input.
struct Ratio {
  std::size_t elements = 1;
  std::size_t per = 1;
  /// Whether fewer than `per` elements at the input's end give `elements` too, or none.
  bool round_up = false;

  friend bool operator==(const Ratio&, const Ratio&) = default;
};

}  // namespace braid

namespace braid::detail {

template <class A>
struct Haloed {
  A access;
  Halo halo;
};

template <class A>
struct Scaled {
  A access;
  Ratio ratio;
};

struct PipelineArray {
  /// Null unless the array is a file.
  const std::string* path = nullptr;
  Region memory;
  std::size_t element_bytes = 1;
  AccessMode mode = AccessMode::read;
  Halo halo;
  std::source_location where;
  Ratio ratio = {};
  /// Null unless the array is a source or a sink.
  const Exchange* exchange = nullptr;
};

template <class T>
struct TypedArray : PipelineArray {
  static_assert(std::is_trivially_copyable_v<T>, "braid: elements must be trivially copyable");
  using Element = T;
};

template <class T>
TypedArray<T> pipeline_array(const Access<T>& access) {
  return {{nullptr, access.declared.region, sizeof(T), access.declared.mode, {}, access.where}};
}
template <class T>
TypedArray<T> pipeline_array(const FileAccess<T>& access) {
  return {{&access.path, {}, sizeof(T), access.mode, {}, access.where}};
}
template <class T>
TypedArray<T> pipeline_array(const FeedAccess<T>& access) {
  return {{nullptr, {}, sizeof(T), access.mode, {}, access.where, {}, &access.exchange}};
}
template <class A>
auto pipeline_array(const Scaled<A>& scaled) {
  auto array = pipeline_array(scaled.access);
  array.ratio = scaled.ratio;
  return array;
}
template <class A>
auto pipeline_array(const Haloed<A>& haloed) {
  auto array = pipeline_array(haloed.access);
  array.halo = haloed.halo;
  return array;
}

template <class A>
concept PipelineArgument = requires(const A& argument) { pipeline_array(argument); };

struct PipelineBody {
  void* callable = nullptr;
  /// `slots` holds the chunk's device memory, a region for each array.
  void (*invoke)(void* callable, Chunk& chunk, const Region* slots) = nullptr;
};

template <class T>
struct SlotView {
  static constexpr std::size_t extent = Span<T>::extent;
  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(slot.data); }
  [[nodiscard]] std::size_t size() const { return slot.row_bytes / sizeof(T); }
  [[nodiscard]] Allocation* braid_owner() const { return slot.owner; }
  Region slot;
};

template <class Body, class... T>
struct BodyInvoker {
  static_assert(std::is_invocable_v<Body&, Chunk&, Span<T>...>,
                "braid: the body must take (Chunk&, a Span for each array); `in` gives a Span of const");

  static void invoke(void* callable, Chunk& chunk, const Region* slots) {
    run(*static_cast<Body*>(callable), chunk, slots, std::index_sequence_for<T...>{});
  }
  template <std::size_t... I>
  static void run(Body& body, Chunk& chunk, const Region* slots, std::index_sequence<I...> /*unused*/) {
    body(chunk, Span<T>{SlotView<T>{slots[I]}}...);
  }
};

}  // namespace braid::detail
