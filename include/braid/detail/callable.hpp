// The callables of host steps and `on_stream` steps, in the form that the core records.
#pragma once

#include <braid/detail/arguments.hpp>
#include <braid/native.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace braid::detail {

enum class CallKind : std::uint8_t { host, on_stream };

/// `values` holds the callable, then its arguments.
using Invoke = void (*)(void* const* values, NativeStream stream);

/// The caller's promise about an `on_stream` callable; see `braid::capturable`.
struct Capturing {
  bool allowed = false;
  bool keyed = false;
  std::uint64_t key = 0;
};

template <class F>
struct Capturable {
  F callable;
  Capturing capturing;
};

struct Call {
  CallKind kind = CallKind::host;
  Invoke invoke = nullptr;
  Arguments arguments;
  Capturing capturing = {};
};

template <CallKind Kind, class F, class... Values>
struct Invoker {
  static_assert(Kind == CallKind::host ? std::is_invocable_v<F&, Values&...>
                                       : std::is_invocable_v<F&, NativeStream, Values&...>,
                "braid: the callable cannot be called with these arguments; `in` gives a pointer to const");

  static void invoke(void* const* values, NativeStream stream) {
    run(values, stream, std::index_sequence_for<Values...>{});
  }

  template <std::size_t... I>
  static void run(void* const* values, [[maybe_unused]] NativeStream stream, std::index_sequence<I...> /*unused*/) {
    F& callable = *static_cast<F*>(values[0]);
    if constexpr (Kind == CallKind::host) {
      callable(*static_cast<Values*>(values[I + 1])...);
    } else {
      callable(stream, *static_cast<Values*>(values[I + 1])...);
    }
  }
};

template <CallKind Kind, class Use, class F, class... Values>
void with_call(const Use& use, const F& callable, const Values&... values) {
  ArgumentList<F, Values...> list{callable, values...};
  use(Call{Kind, &Invoker<Kind, F, Values...>::invoke, list.view()});
}

}  // namespace braid::detail
