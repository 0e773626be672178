// Kept apart from the rest of `copy`, so that nvcc compiles no more than the kernel.
#pragma once

#include <cstddef>

#include "device/cuda/words.hpp"

namespace braid::detail {

/// The kernel's one parameter.
struct CopyArguments {
  Words from;
  Words to;
  /// Whether it or the next kernel may use programmatic dependent launch.
  bool awaits_predecessor = false;
};

const void* copy_kernel(std::size_t word_bytes);

}  // namespace braid::detail
