// Serves small requests with a multilayer perceptron: a cuBLAS product and a kernel for each layer.
//
// The products are capturable steps (see `blas.hpp`), so a request becomes one graph, in which only
// the two copies are patched. It needs a GPU.
#include <algorithm>
#include <braid/braid.hpp>
#include <cmath>
#include <cstdio>
#include <iterator>
#include <random>
#include <vector>

#include "blas.hpp"
#include "comparison.hpp"
#include "network.hpp"

namespace {

using braid::Buffer, braid::in, braid::inout, braid::PinnedBuffer;
using example::Layer, example::Network;

constexpr int widths[] = {128, 256, 256, 256, 256, 256, 256, 256, 16};
constexpr std::size_t depth = std::size(widths) - 1;
constexpr std::size_t requests = 100;
/// In each request.
constexpr int samples = 8;
constexpr std::size_t input_size = std::size_t{samples} * widths[0];
constexpr std::size_t output_size = std::size_t{samples} * widths[depth];

using Activations = std::vector<Buffer<float>>;

void serve(braid::Flow& flow, example::Blas& blas, const Network& network, Activations& x,
           const PinnedBuffer<float>& inputs, PinnedBuffer<float>& outputs) {
  for (std::size_t request = 0; request < requests; ++request) {
    flow.copy(inputs.subspan(request * input_size, input_size), x.front());
    for (std::size_t l = 0; l < depth; ++l) {
      const Layer& layer = network.layers[l];
      blas.multiply(flow, {layer.outputs, layer.inputs, samples}, layer.weights, x[l], x[l + 1]);
      flow.for_each(x[l + 1].size(), layer.activate, in(layer.bias), inout(x[l + 1]));
    }
    flow.copy(x.back(), outputs.subspan(request * output_size, output_size));
    flow.submit();
  }
  flow.wait();
}

// The rest is the plain version, and the comparison.

double time_plain_cuda(const Network& network, Activations& x, const float* inputs, float* outputs) {
  using example::check;
  const braid::Stream owner{network.gpu};
  cudaStream_t stream = owner.native();
  const example::BlasHandle handle = example::make_blas_handle();
  check(cublasSetStream(handle.get(), stream));
  return example::median_ms([&] {
    for (std::size_t request = 0; request < requests; ++request) {
      check(cudaMemcpyAsync(x.front().data(), inputs + (request * input_size), input_size * sizeof(float),
                            cudaMemcpyHostToDevice, stream));
      for (std::size_t l = 0; l < depth; ++l) {
        const Layer& layer = network.layers[l];
        example::gemm(handle.get(), {layer.outputs, layer.inputs, samples}, layer.weights.data(), x[l].data(),
                      x[l + 1].data());
        example::launch_each(stream, x[l + 1].size(), layer.activate, layer.bias.data(), x[l + 1].data());
      }
      check(cudaMemcpyAsync(outputs + (request * output_size), x.back().data(), output_size * sizeof(float),
                            cudaMemcpyDeviceToHost, stream));
    }
    check(cudaStreamSynchronize(stream));
  });
}

bool compare() {
  const braid::Device gpu = braid::Device::gpu();
  example::print_device(gpu);
  std::printf("Network  %zu layers; %zu requests of %d samples\n", depth, requests, samples);

  std::mt19937 random{1};
  const example::Model model = example::random_model(random, widths);
  const std::vector<float> values = example::random_values(random, requests * input_size, 1);
  const std::vector<double> expected = example::reference(model, values);
  const Network network = example::upload(gpu, model);
  Activations x = example::make_activations(network, samples);
  PinnedBuffer<float> inputs{gpu, values.size()};
  PinnedBuffer<float> outputs{gpu, expected.size()};
  std::copy(values.begin(), values.end(), inputs.begin());
  const auto outputs_agree = [&] {
    return std::equal(expected.begin(), expected.end(), outputs.begin(), example::agrees);
  };

  std::fill(outputs.begin(), outputs.end(), NAN);
  example::print_time("CUDA", time_plain_cuda(network, x, inputs.data(), outputs.data()), "all requests");
  if (!outputs_agree()) return false;

  std::fill(outputs.begin(), outputs.end(), NAN);
  example::Blas blas{gpu};
  braid::Flow flow{gpu};
  example::print_time("braid", example::median_ms([&] { serve(flow, blas, network, x, inputs, outputs); }),
                      "all requests");
  example::print_stats(flow.stats());
  return outputs_agree();
}

}  // namespace

int main(int argc, char** /*argv*/) { return example::exit_status("inference", argc, compare); }
