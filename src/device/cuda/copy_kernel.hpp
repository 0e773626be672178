// Kept apart from the rest of `copy`, so that nvcc compiles no more than the kernel.
#pragma once

#include <cstddef>

#include "device/cuda/words.hpp"

namespace braid::detail {

/// The kernel's one parameter.
struct CopyArguments {
  Words from;
  Words to;
};

const void* copy_kernel(std::size_t word_bytes);

}  // namespace braid::detail
