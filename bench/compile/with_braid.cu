// The small user file of the compile-time benchmark.
#include <braid/braid.hpp>
#include <cstdio>
#include <vector>

__global__ void scale(const float* x, float* y, float gain) { y[threadIdx.x] = gain * x[threadIdx.x]; }

struct Shift {
  BRAID_HOST_DEVICE void operator()(std::size_t i, float* y) const { y[i] += 1; }
};

int main() {
  std::vector<float> values(256, 1);
  const braid::Device gpu = braid::Device::best();
  braid::Buffer<float> x{gpu, values.size()};
  braid::Buffer<float> y{gpu, values.size()};
  braid::Flow flow{gpu};
  flow.copy(values, x);
  flow.launch(scale, {1, 256}, braid::in(x), braid::out(y), 2.0F);
  flow.for_each(y.size(), Shift{}, braid::inout(y));
  flow.copy(y, values);
  flow.wait();
  std::printf("%g\n", values[0]);
}
