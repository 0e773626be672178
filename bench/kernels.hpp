// The kernels that braid and the baselines share.
#pragma once

#include <braid/braid.hpp>
#include <cmath>
#include <cstddef>

namespace braid::bench {

/// One element's work: a chain of FMAs, which gives the same bits on the CPU and the GPU.
BRAID_HOST_DEVICE inline float churned(float value, int rounds) {
  for (int round = 0; round < rounds; ++round) value = fmaf(value, 0.99999F, 0.25F);
  return value;
}

void churn_by_hand(NativeStream stream, const float* x, float* y, std::size_t size, int rounds);
void churn_in_flow(Flow& flow, Span<const float> x, Span<float> y, int rounds);
PipelineReport churn_with_braid(Span<const float> x, Span<float> y, int rounds, const PipelineOptions& options = {});
PipelineReport churn_with_braid(const File<float>& x, const File<float>& y, int rounds);

/// A link of a chain: `y = x + 1` over `link_size` integers.
inline constexpr int link_size = 4096;
void link_by_hand(NativeStream stream, const int* x, int* y);
void link_with_braid(Flow& flow, Span<const int> x, Span<int> y);

/// Throws if a baseline's CUDA call failed.
void check(int cuda_status);

}  // namespace braid::bench
