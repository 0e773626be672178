#pragma once

#include "device/backend.hpp"

namespace braid::detail {

/// Repeats a pattern over memory that the current GPU can address.
void fill_on_gpu(NativeStream stream, const Region& to, const void* pattern, std::size_t pattern_bytes);

}  // namespace braid::detail
