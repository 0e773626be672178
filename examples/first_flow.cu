// Two independent chains, written one after the other. braid runs them side by side.
#include <braid/braid.hpp>
#include <cstdio>
#include <vector>

using braid::in, braid::out, braid::inout;

struct Scale {
  BRAID_HOST_DEVICE void operator()(std::size_t i, float* x) const { x[i] *= gain; }
  float gain;
};

struct Add {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const float* x, const float* y, float* sum) const {
    sum[i] = x[i] + y[i];
  }
};

int main() {
  const std::size_t n = std::size_t{1} << 20U;
  const std::vector<float> ones(n, 1);
  std::vector<float> result(n);

  const braid::Device gpu = braid::Device::best();
  braid::Buffer<float> a{gpu, n};
  braid::Buffer<float> b{gpu, n};
  braid::Flow flow{gpu};

  flow.copy(ones, a);
  flow.for_each(n, Scale{2}, inout(a));
  flow.fill(b, 10);
  flow.for_each(n, Scale{4}, inout(b));
  braid::Buffer<float> sum = flow.temporary<float>(n);
  flow.for_each(n, Add{}, in(a), in(b), out(sum));
  flow.copy(sum, result);
  std::fputs(flow.dot().c_str(), stdout);
  flow.wait();

  return result == std::vector<float>(n, 42) ? 0 : 1;
}
