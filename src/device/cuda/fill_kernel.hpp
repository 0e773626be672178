// Kept apart from the rest of `fill`, so that nvcc compiles no more than the kernel.
#pragma once

#include <cstddef>

namespace braid::detail {

/// The kernel's one parameter. Lengths count words.
struct FillArguments {
  void* data;
  std::size_t row_length;
  std::size_t rows;
  std::size_t pitch;
  unsigned pattern_length;
  alignas(16) unsigned char pattern[1024];
};

/// For words of 1, 2, 4, 8 or 16 bytes.
const void* fill_kernel(std::size_t word_bytes);

}  // namespace braid::detail
