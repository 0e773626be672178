#pragma once

#include <cstddef>

namespace braid::bench {

/// How often this thread has called `operator new`.
std::size_t allocations_so_far();

}  // namespace braid::bench
