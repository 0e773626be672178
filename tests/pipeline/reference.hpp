#pragma once

#include "support/fixtures.hpp"

namespace braid::test {

/// What `stencil` gives for a whole array.
inline Words stencil_of(const Words& x, Halo reach) {
  Words y(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    y[i] = mixed(mixed(i >= reach.before ? x[i - reach.before] : 0, x[i]),
                 i + reach.after < x.size() ? x[i + reach.after] : 0);
  }
  return y;
}

inline void pass_on(Chunk& chunk, Span<const Word> x, Span<Word> y) { chunk.flow().copy(x, y); }

struct StencilBody {
  void operator()(Chunk& chunk, Span<const Word> x, Span<Word> y) const {
    stencil(chunk.flow(), x, chunk.halo(x).before, reach, y);
  }
  Halo reach;
};

}  // namespace braid::test
