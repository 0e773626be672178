// Views of memory of any kind: device, managed, pinned or pageable.
#pragma once

#include <braid/native.hpp>
#include <cstddef>
#include <cstdint>
#include <source_location>
#include <type_traits>
#include <utility>

namespace braid {

template <class T>
class Span;
template <class T>
class Rect;
template <class T>
class Box;

namespace detail {

class Allocation;

/// Untyped slices of rows of bytes. `owner` is set when they lie in a `Buffer`, so that a step can keep it alive.
struct Region {
  std::byte* data = nullptr;
  std::size_t row_bytes = 0;
  std::size_t rows = 1;
  std::size_t pitch = 0;
  Allocation* owner = nullptr;
  std::size_t slices = 1;
  /// A multiple of `pitch`; it means nothing with one slice.
  std::size_t slice_pitch = 0;
};

[[noreturn]] void refuse_part(const char* call, std::size_t offset, std::size_t count, std::size_t size,
                              const std::source_location& where);
inline void check_part(const char* call, std::size_t offset, std::size_t count, std::size_t size,
                       const std::source_location& where) {
  if (offset > size || count > size - offset) refuse_part(call, offset, count, size, where);
}

/// Saturates, so that an absurd count is refused instead of wrapping to a plausible one.
template <class T>
constexpr std::size_t bytes_of(std::size_t count) {
  return count > SIZE_MAX / sizeof(T) ? SIZE_MAX : count * sizeof(T);
}

template <class T>
inline constexpr bool is_pitched = false;
template <class T>
inline constexpr bool is_pitched<Rect<T>> = true;
template <class T>
inline constexpr bool is_pitched<Box<T>> = true;

template <class T>
constexpr T* raw_pointer(T* pointer) {
  return pointer;
}
/// Untyped storage, such as `rmm::device_buffer`, counts in bytes.
inline std::byte* raw_pointer(void* pointer) { return static_cast<std::byte*>(pointer); }
inline const std::byte* raw_pointer(const void* pointer) { return static_cast<const std::byte*>(pointer); }
/// For the likes of `thrust::device_ptr`.
template <class P>
constexpr auto raw_pointer(const P& pointer) -> decltype(pointer.get() + 0) {
  return pointer.get();
}

template <class R>
concept Contiguous = requires(R& range) { detail::raw_pointer(range.data()) + range.size(); };

template <class R>
using DataOf = std::remove_pointer_t<decltype(detail::raw_pointer(std::declval<R&>().data()))>;

/// A `Span`, a `Rect`, a `Box` or a `std::span`: the memory outlives the object.
template <class R>
concept View =
    (Contiguous<R> && requires { typename std::integral_constant<std::size_t, R::extent>; }) || is_pitched<R>;

template <class R>
constexpr void refuse_temporary() {
  static_assert(std::is_lvalue_reference_v<R> || View<std::remove_cvref_t<R>>,
                "braid: a temporary container would be gone before the step runs; give it a name");
}

}  // namespace detail

/// A run of elements that something else owns. It converts from a `Buffer`, an array or any
/// contiguous container, Thrust's and RMM's included, and wraps the caller's own pointer.
template <class T>
class Span {
 public:
  using element_type = T;
  static constexpr std::size_t extent = SIZE_MAX;

  constexpr Span() = default;
  BRAID_HOST_DEVICE constexpr Span(T* data, std::size_t size) : data_(data), size_(size) {}
  template <std::size_t N>
  constexpr Span(T (&array)[N]) : Span(array, N) {}
  template <detail::Contiguous R>
    requires(!std::is_same_v<std::remove_cvref_t<R>, Span> && std::is_convertible_v<detail::DataOf<R> (*)[], T (*)[]>)
  constexpr Span(R&& range) : Span(detail::raw_pointer(range.data()), range.size()) {
    detail::refuse_temporary<R>();
    if constexpr (requires { range.braid_owner(); }) owner_ = range.braid_owner();
  }

  [[nodiscard]] BRAID_HOST_DEVICE constexpr T* data() const noexcept { return data_; }
  [[nodiscard]] BRAID_HOST_DEVICE constexpr std::size_t size() const noexcept { return size_; }
  [[nodiscard]] BRAID_HOST_DEVICE constexpr bool empty() const noexcept { return size_ == 0; }

  /// Elements are reached only from code that can address the memory.
  BRAID_HOST_DEVICE constexpr T& operator[](std::size_t index) const { return data_[index]; }
  [[nodiscard]] BRAID_HOST_DEVICE constexpr T* begin() const noexcept { return data_; }
  [[nodiscard]] BRAID_HOST_DEVICE constexpr T* end() const noexcept { return data_ + size_; }

  /// Throws `UsageError` if the part reaches outside this span.
  [[nodiscard]] Span subspan(std::size_t offset, std::size_t count,
                             std::source_location where = std::source_location::current()) const {
    detail::check_part("subspan", offset, count, size_, where);
    Span part = *this;
    part.data_ += offset;
    part.size_ = count;
    return part;
  }

  /// Not for callers: the buffer behind this span, if there is one.
  [[nodiscard]] constexpr detail::Allocation* braid_owner() const noexcept { return owner_; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
  detail::Allocation* owner_ = nullptr;
};

template <detail::Contiguous R>
Span(R&&) -> Span<detail::DataOf<R>>;

namespace detail {

template <class R>
concept Memory =
    Contiguous<R> || std::is_bounded_array_v<std::remove_reference_t<R>> || is_pitched<std::remove_cvref_t<R>>;

template <Memory R>
auto view_of(R&& memory) {
  refuse_temporary<R>();
  if constexpr (is_pitched<std::remove_cvref_t<R>>) {
    return memory;
  } else {
    return Span{memory};
  }
}

template <class R>
using ElementOf = typename decltype(view_of(std::declval<R>()))::element_type;

inline std::byte* address_of(const void* data) { return static_cast<std::byte*>(const_cast<void*>(data)); }

template <Memory R>
Region region_of(R&& memory) {
  using T = ElementOf<R>;
  const auto view = view_of(std::forward<R>(memory));
  if constexpr (is_pitched<std::remove_cvref_t<R>>) {
    return view.braid_region();
  } else {
    return {address_of(view.data()), bytes_of<T>(view.size()), 1, bytes_of<T>(view.size()), view.braid_owner()};
  }
}

/// The two sides of a copy, with its types checked.
struct CopyRequest {
  Region from;
  Region to;
  std::size_t element_bytes = 1;
};

template <Memory From, Memory To>
CopyRequest copy_request(From&& from, To&& to) {
  using T = ElementOf<To>;
  static_assert(!std::is_const_v<T>, "braid: cannot write to const memory");
  static_assert(std::is_same_v<const ElementOf<From>, const T>, "braid: a copy needs one element type on both sides");
  static_assert(std::is_trivially_copyable_v<T>, "braid: elements must be trivially copyable");
  return {region_of(std::forward<From>(from)), region_of(std::forward<To>(to)), sizeof(T)};
}

}  // namespace detail
}  // namespace braid
