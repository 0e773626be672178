#include <cstdio>

#include "link_order.hpp"

int main() {
  if (braid::survey_gpus().status != braid::GpuStatus::ready) {
    std::puts("skipped: only a GPU tells the two apart");
    return 77;
  }
  braid::Buffer<int> buffer{braid::Device::gpu(), 1};
  const braid::Span<int> x = buffer;
  braid::Flow flow{braid::Device::gpu()};
  flow.fill(x, 0);
  flow.for_each(1, Increment{}, braid::inout(x));
  try {
    increment_from_cpp(flow, x);
  } catch (const braid::UsageError&) {
    return flow.read(x) == 1 ? 0 : 1;
  }
  return 1;
}
