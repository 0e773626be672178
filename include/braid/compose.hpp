// Several element-wise functors as one.
#pragma once

#include <braid/detail/kernel.hpp>
#include <braid/native.hpp>
#include <type_traits>

namespace braid {

namespace detail {

/// The result of `compose`.
template <class First, class Then>
struct Composed {
  First first;
  Then then;

  template <class... Args>
  BRAID_HOST_DEVICE auto operator()(const Args&... args) const {
#ifndef __CUDA_ARCH__
    if constexpr (is_device_lambda<First> || is_device_lambda<Then>)
      return no_host_code();
    else
#endif
    {
      const auto between = afresh<Args...>(first)(args...);
      return afresh<decltype(between)>(then)(between);
    }
  }
};

template <class First, class Then>
inline constexpr bool is_device_lambda<Composed<First, Then>> = is_device_lambda<First> || is_device_lambda<Then>;

}  // namespace detail

/// A functor that applies these in the order written: the first takes the arguments, and each later
/// one the result before it. As one step, its values stay in registers:
/// `flow.transform(out(y), compose(Scale{2}, Clamp{0, 1}, Round{}), in(x))`.
template <class First, class... Rest>
auto compose(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return detail::Composed<First, decltype(braid::compose(rest...))>{first, braid::compose(rest...)};
  }
}

}  // namespace braid
