// A pipeline's inputs and outputs of unknown length.
#pragma once

#include <braid/access.hpp>
#include <braid/callback.hpp>
#include <braid/detail/callable.hpp>
#include <cstddef>
#include <source_location>
#include <type_traits>
#include <utility>

namespace braid {

namespace detail {

/// Takes some elements, or room for them; a source sets the count to how many it gave.
using Exchange = Callback<void*, std::size_t&>;

template <class T>
struct FeedAccess {
  Exchange exchange;
  AccessMode mode = AccessMode::read;
  std::source_location where;
};

}  // namespace detail

/// Elements that come from a callable. `read(room)` puts some at the start of `room`, which is pinned
/// memory, and returns how many; 0 ends the input. It may block.
///
/// It is called on the thread that runs the pipeline, until a chunk is full, and not at all while
/// `depth` chunks are in flight. What it throws comes out of `run`. Copies share the callable.
template <class T>
class Source {
 public:
  template <class Read>
    requires std::is_invocable_r_v<std::size_t, Read&, Span<T>>
  explicit Source(Read read)
      : exchange_([read = std::move(read)](void* room, std::size_t& count) mutable {
          count = read(Span<T>{static_cast<T*>(room), count});
        }) {}

  /// Not for callers.
  [[nodiscard]] const detail::Exchange& braid_exchange() const noexcept { return exchange_; }

 private:
  detail::Exchange exchange_;
};

/// Elements that go to a callable. `write(elements)` gets each chunk that is not empty, in order, as
/// soon as it is done; the memory is reused once it returns. It may block, which holds the input back.
///
/// It is called on one of braid's threads, one call at a time. What it throws comes out of `run`.
/// Copies share the callable.
template <class T>
class Sink {
 public:
  template <class Write>
    requires std::is_invocable_v<Write&, Span<const T>>
  explicit Sink(Write write)
      : exchange_([write = std::move(write)](void* elements, std::size_t& count) mutable {
          detail::call_for_effect(write, Span<const T>{static_cast<const T*>(elements), count});
        }) {}

  /// Not for callers.
  [[nodiscard]] const detail::Exchange& braid_exchange() const noexcept { return exchange_; }

 private:
  detail::Exchange exchange_;
};

template <class T>
detail::FeedAccess<const T> in(const Source<T>& source, std::source_location where = std::source_location::current()) {
  return {source.braid_exchange(), detail::AccessMode::read, where};
}
template <class T>
detail::FeedAccess<T> out(const Sink<T>& sink, std::source_location where = std::source_location::current()) {
  return {sink.braid_exchange(), detail::AccessMode::write, where};
}

}  // namespace braid
