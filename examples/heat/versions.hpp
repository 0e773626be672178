// Three ways to run the solver. Each takes steps in pairs, which leave the result in the first array.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "solver.hpp"

namespace braid {
class Flow;
}

namespace heat {

/// `plain.cu`: one stream. It waits for its work.
void advance(const Domain& domain, int pairs);

/// What is worth trying by hand. The best choice depends on the size and the GPU.
struct Tuning {
  /// Two streams for each subdomain, or two for all, which need fewer events.
  bool streams_for_each = true;
  /// Faces and halos go ahead of interiors.
  bool priorities = true;
  /// Halos are copied by a kernel instead of `cudaMemcpy2DAsync`.
  bool copy_kernel = true;
  /// Interiors are issued before faces, so that the long kernels start sooner.
  bool interiors_first = false;
  /// A pair of steps is captured once, and launched as a graph.
  bool graph = false;
};

std::string describe(Tuning tuning, const Domain& domain);

/// `by_hand.cu`: streams and events. The result takes so many pairs of steps and waits; the domain must outlive it.
std::function<void(int pairs)> by_hand(const Domain& domain, Tuning tuning);

/// `with_braid.cu`: these only record and submit, so wait for the flow.
void load(braid::Flow& flow, const Domain& domain, const std::vector<float>& cells);
void advance(braid::Flow& flow, const Domain& domain, int pairs);
void store(braid::Flow& flow, const Domain& domain, std::vector<float>& cells);
/// As `by_hand`, with a pair of steps kept once. The flow must outlive the result.
std::function<void(int pairs)> replayed(braid::Flow& flow, const Domain& domain);

}  // namespace heat
