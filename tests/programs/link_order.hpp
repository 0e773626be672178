// One functor used from a .cpp and a .cu file: each must keep its own compiler's code.
#pragma once

#include <braid/braid.hpp>

struct Increment {
  BRAID_HOST_DEVICE void operator()(std::size_t i, int* x) const { ++x[i]; }
};

void increment_from_cpp(braid::Flow& flow, braid::Span<int> x);
