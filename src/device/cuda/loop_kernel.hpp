#pragma once

#include <cstdint>

namespace braid::detail {

/// The one parameter of the kernel that decides whether a while node goes round again.
struct LoopArguments {
  unsigned long long condition;
  const int* stop;
  std::uint64_t* counter;
  std::uint64_t max_iterations;
  /// Whether this is the call before the loop, and not the one that ends its body.
  bool first;
};

const void* loop_kernel();

}  // namespace braid::detail
