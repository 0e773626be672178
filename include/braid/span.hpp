// Views of memory of any kind: device, managed, pinned or ordinary.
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

namespace detail {

class Allocation;

/// Untyped rows of bytes. `owner` is set when they lie in a `Buffer`, so that a step can keep it alive.
struct Region {
  std::byte* data = nullptr;
  std::size_t row_bytes = 0;
  std::size_t rows = 1;
  std::size_t pitch = 0;
  Allocation* owner = nullptr;
};

void check_part(const char* call, std::size_t offset, std::size_t count, std::size_t size,
                const std::source_location& where);
void check_rect(std::size_t width, std::size_t height, std::size_t pitch, std::size_t size,
                const std::source_location& where);

/// Saturates, so that an absurd count is refused instead of wrapping to a plausible one.
template <class T>
constexpr std::size_t bytes_of(std::size_t count) {
  return count > SIZE_MAX / sizeof(T) ? SIZE_MAX : count * sizeof(T);
}

template <class T>
inline constexpr bool is_rect = false;
template <class T>
inline constexpr bool is_rect<Rect<T>> = true;

template <class R>
concept Contiguous = requires(R& range) { range.data() + range.size(); };

/// A `Span`, a `Rect` or a `std::span`: the memory outlives the object.
template <class R>
concept View = requires { R::extent; } || is_rect<R>;

template <class R>
constexpr void refuse_temporary() {
  static_assert(std::is_lvalue_reference_v<R> || View<std::remove_cvref_t<R>>,
                "braid: a temporary container would be gone before the step runs; give it a name");
}

}  // namespace detail

/// A run of elements that something else owns. It converts from a `Buffer`, an array or any
/// contiguous container, and wraps the caller's own pointer.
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
    requires(!std::is_same_v<std::remove_cvref_t<R>, Span> &&
             std::is_convertible_v<std::remove_pointer_t<decltype(std::declval<R&>().data())> (*)[], T (*)[]>)
  constexpr Span(R&& range) : Span(range.data(), range.size()) {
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
Span(R&&) -> Span<std::remove_pointer_t<decltype(std::declval<R&>().data())>>;

/// `height` rows of `width` elements whose starts are `pitch` elements apart. Steps on rectangles
/// that share no element run together.
template <class T>
class Rect {
 public:
  using element_type = T;

  /// Throws `UsageError` if the rows overlap or reach outside `memory`.
  Rect(Span<T> memory, std::size_t width, std::size_t height, std::size_t pitch,
       std::source_location where = std::source_location::current())
      : data_(memory.data()), owner_(memory.braid_owner()), width_(width), height_(height), pitch_(pitch) {
    detail::check_rect(width, height, pitch, memory.size(), where);
  }

  /// The first element, which is what a step receives.
  [[nodiscard]] T* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t width() const noexcept { return width_; }
  [[nodiscard]] std::size_t height() const noexcept { return height_; }
  [[nodiscard]] std::size_t pitch() const noexcept { return pitch_; }

  /// Throws `UsageError` if the part reaches outside this rectangle.
  [[nodiscard]] Rect subrect(std::size_t x, std::size_t y, std::size_t width, std::size_t height,
                             std::source_location where = std::source_location::current()) const {
    detail::check_part("subrect's columns", x, width, width_, where);
    detail::check_part("subrect's rows", y, height, height_, where);
    Rect part = *this;
    if (width != 0 && height != 0) part.data_ += (y * pitch_) + x;
    part.width_ = width;
    part.height_ = height;
    return part;
  }

  /// Not for callers: the buffer behind this rectangle, if there is one.
  [[nodiscard]] detail::Allocation* braid_owner() const noexcept { return owner_; }

 private:
  T* data_;
  detail::Allocation* owner_;
  std::size_t width_;
  std::size_t height_;
  std::size_t pitch_;
};

template <detail::Contiguous R>
Rect(R&&, std::size_t, std::size_t, std::size_t) -> Rect<std::remove_pointer_t<decltype(std::declval<R&>().data())>>;

namespace detail {

template <class R>
concept Memory =
    Contiguous<R> || std::is_bounded_array_v<std::remove_reference_t<R>> || is_rect<std::remove_cvref_t<R>>;

template <Memory R>
auto view_of(R&& memory) {
  refuse_temporary<R>();
  if constexpr (is_rect<std::remove_cvref_t<R>>) {
    return memory;
  } else {
    return Span{memory};
  }
}

template <class R>
using ElementOf = typename decltype(view_of(std::declval<R>()))::element_type;

template <Memory R>
Region region_of(R&& memory) {
  using T = ElementOf<R>;
  const auto view = view_of(std::forward<R>(memory));
  auto* data = static_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(view.data())));
  if constexpr (is_rect<std::remove_cvref_t<R>>) {
    return {data, bytes_of<T>(view.width()), view.height(), bytes_of<T>(view.pitch()), view.braid_owner()};
  } else {
    return {data, bytes_of<T>(view.size()), 1, bytes_of<T>(view.size()), view.braid_owner()};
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
