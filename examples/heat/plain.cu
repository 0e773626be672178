// The solver's loop as first written. In one stream, nothing overlaps.
#include "kernels.hpp"
#include "versions.hpp"

namespace heat {

void advance(const Domain& domain, int pairs) {
  for (int step = 0; step < 2 * pairs; ++step) {
    for (const Subdomain& part : domain.parts())
      diffuse<<<grid_for(part.owned), block_for(part.owned)>>>(part.fields(step), part.owned);
    exchange(domain, step, nullptr);
  }
  check(cudaGetLastError());
  check(cudaStreamSynchronize(nullptr));
}

}  // namespace heat
