// Kept apart from the rest of `fill`, so that nvcc compiles no more than the kernel.
#pragma once

#include <cstddef>

#include "device/cuda/words.hpp"

namespace braid::detail {

/// The kernel's one parameter. The length counts words.
struct FillArguments {
  Words to;
  unsigned pattern_length;
  alignas(16) unsigned char pattern[1024];
};

/// For words of 1, 2, 4, 8 or 16 bytes.
const void* fill_kernel(std::size_t word_bytes);

}  // namespace braid::detail
