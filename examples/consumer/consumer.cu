// Runs a pipeline and a flow, on a GPU if there is one, and checks both against plain loops.
#include <braid/braid.hpp>
#include <cstdio>
#include <exception>
#include <numeric>
#include <vector>

namespace {

using braid::in, braid::out;

struct Triple {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const int* x, int* y) const { y[i] = 3 * x[i]; }
};

struct Add {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const int* x, const int* y, int* sum) const { sum[i] = x[i] + y[i]; }
};

std::vector<int> triple_in_a_pipeline(const braid::Device& device, const std::vector<int>& values) {
  std::vector<int> result(values.size());
  braid::Pipeline{device}.run(in(values), out(result),
                              [](braid::Chunk& chunk, braid::Span<const int> x, braid::Span<int> y) {
                                chunk.flow().for_each(y.size(), Triple{}, in(x), out(y));
                              });
  return result;
}

std::vector<int> add_in_a_flow(const braid::Device& device, const std::vector<int>& x, const std::vector<int>& y) {
  std::vector<int> result(x.size());
  braid::Buffer<int> a{device, x.size()};
  braid::Buffer<int> b{device, x.size()};
  braid::Buffer<int> sum{device, x.size()};
  braid::Flow flow{device};
  flow.copy(x, a);
  flow.copy(y, b);
  flow.for_each(x.size(), Add{}, in(a), in(b), out(sum));
  flow.copy(sum, result);
  flow.wait();
  return result;
}

bool check(const char* name, const std::vector<int>& result, std::vector<int> values, int factor) {
  for (int& value : values) value *= factor;
  const bool right = result == values;
  std::printf("%s: %zu results are %s\n", name, result.size(), right ? "right" : "wrong");
  return right;
}

}  // namespace

int main() try {
  std::vector<int> values(std::size_t{1} << 22U);
  std::iota(values.begin(), values.end(), 0);

  const braid::Device device = braid::Device::best();
  const std::vector<int> tripled = triple_in_a_pipeline(device, values);
  const bool pipeline_is_right = check("pipeline", tripled, values, 3);
  const bool flow_is_right = check("flow", add_in_a_flow(device, values, tripled), values, 4);
  return pipeline_is_right && flow_is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "consumer: %s\n", error.what());
  return 2;
}
