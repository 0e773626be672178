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
#include <utility>
#include <vector>

#include "blas.hpp"
#include "comparison.hpp"

namespace {

using braid::Buffer, braid::in, braid::inout, braid::PinnedBuffer;

constexpr int widths[] = {128, 256, 256, 256, 256, 256, 256, 256, 16};
constexpr std::size_t depth = std::size(widths) - 1;
constexpr std::size_t requests = 100;
/// In each request. A sample is one column of a matrix.
constexpr int samples = 8;
constexpr std::size_t input_size = std::size_t{samples} * widths[0];
constexpr std::size_t output_size = std::size_t{samples} * widths[depth];

struct Activate {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const float* bias, float* y) const {
    const float sum = y[i] + bias[i % width];
    y[i] = rectify && sum < 0 ? 0 : sum;
  }
  int width;
  bool rectify;
};

struct Layer {
  example::Product product;
  Activate activate;
  Buffer<float> weights, bias, output;
};

struct Network {
  Buffer<float> input;
  std::vector<Layer> layers;
};

void serve(braid::Flow& flow, example::Blas& blas, Network& network, const PinnedBuffer<float>& inputs,
           PinnedBuffer<float>& outputs) {
  for (std::size_t request = 0; request < requests; ++request) {
    flow.copy(inputs.subspan(request * input_size, input_size), network.input);
    braid::Span<const float> x = network.input;
    for (Layer& layer : network.layers) {
      blas.multiply(flow, layer.product, layer.weights, x, layer.output);
      flow.for_each(layer.output.size(), layer.activate, in(layer.bias), inout(layer.output));
      x = layer.output;
    }
    flow.copy(x, outputs.subspan(request * output_size, output_size));
    flow.submit();
  }
  flow.wait();
}

// The rest is the plain version, and the comparison.

double time_plain_cuda(braid::Device gpu, Network& network, const float* inputs, float* outputs) {
  using example::check;
  const braid::Stream owner{gpu};
  cudaStream_t stream = owner.native();
  const example::BlasHandle handle = example::make_blas_handle();
  check(cublasSetStream(handle.get(), stream));
  return example::median_ms([&] {
    for (std::size_t request = 0; request < requests; ++request) {
      check(cudaMemcpyAsync(network.input.data(), inputs + (request * input_size), input_size * sizeof(float),
                            cudaMemcpyHostToDevice, stream));
      const float* x = network.input.data();
      for (Layer& layer : network.layers) {
        example::gemm(handle.get(), layer.product, layer.weights.data(), x, layer.output.data());
        example::launch_each(stream, layer.output.size(), layer.activate, layer.bias.data(), layer.output.data());
        x = layer.output.data();
      }
      check(cudaMemcpyAsync(outputs + (request * output_size), x, output_size * sizeof(float), cudaMemcpyDeviceToHost,
                            stream));
    }
    check(cudaStreamSynchronize(stream));
  });
}

struct Parameters {
  std::vector<float> weights;
  std::vector<float> bias;
};

std::vector<float> random_values(std::mt19937& random, std::size_t count, float bound) {
  std::uniform_real_distribution<float> uniform{-bound, bound};
  std::vector<float> values(count);
  for (float& value : values) value = uniform(random);
  return values;
}

std::vector<Parameters> random_model(std::mt19937& random) {
  std::vector<Parameters> model(depth);
  for (std::size_t l = 0; l < depth; ++l) {
    // This bound keeps the values' size the same from layer to layer.
    const float bound = std::sqrt(6 / static_cast<float>(widths[l]));
    model[l].weights = random_values(random, widths[l] * widths[l + 1], bound);
    model[l].bias = random_values(random, widths[l + 1], 0.1F);
  }
  return model;
}

Network upload(braid::Device gpu, const std::vector<Parameters>& model) {
  const auto on_gpu = [&](const std::vector<float>& values) {
    Buffer<float> buffer{gpu, values.size()};
    gpu.copy(values, buffer);
    return buffer;
  };
  Network network{Buffer<float>{gpu, input_size}, {}};
  for (std::size_t l = 0; l < depth; ++l) {
    network.layers.push_back({{widths[l + 1], widths[l], samples},
                              {widths[l + 1], l + 1 < depth},
                              on_gpu(model[l].weights),
                              on_gpu(model[l].bias),
                              Buffer<float>{gpu, model[l].bias.size() * samples}});
  }
  return network;
}

/// The same network on the CPU, a sample at a time and in double precision.
std::vector<double> reference(const std::vector<Parameters>& model, const std::vector<float>& inputs) {
  std::vector<double> outputs;
  for (auto sample = inputs.begin(); sample != inputs.end(); sample += widths[0]) {
    std::vector<double> x(sample, sample + widths[0]);
    for (const Parameters& layer : model) {
      std::vector<double> y(layer.bias.begin(), layer.bias.end());
      for (std::size_t k = 0; k < x.size(); ++k) {
        for (std::size_t j = 0; j < y.size(); ++j) y[j] += layer.weights[(k * y.size()) + j] * x[k];
      }
      if (&layer != &model.back()) {
        for (double& value : y) value = std::max(value, 0.0);
      }
      x = std::move(y);
    }
    outputs.insert(outputs.end(), x.begin(), x.end());
  }
  return outputs;
}

bool compare() {
  const braid::Device gpu = braid::Device::gpu();
  example::print_device(gpu);
  std::printf("Network  %zu layers; %zu requests of %d samples\n", depth, requests, samples);

  std::mt19937 random{1};
  const std::vector<Parameters> model = random_model(random);
  const std::vector<float> values = random_values(random, requests * input_size, 1);
  const std::vector<double> expected = reference(model, values);
  Network network = upload(gpu, model);
  PinnedBuffer<float> inputs{gpu, values.size()};
  PinnedBuffer<float> outputs{gpu, expected.size()};
  std::copy(values.begin(), values.end(), inputs.begin());
  const auto outputs_agree = [&] {
    // Outputs are near 1 in size, and single precision leaves them about 1e-6 out.
    return std::equal(expected.begin(), expected.end(), outputs.begin(),
                      [](double want, float got) { return std::abs(want - got) <= 1e-3; });
  };

  std::fill(outputs.begin(), outputs.end(), NAN);
  example::print_time("CUDA", time_plain_cuda(gpu, network, inputs.data(), outputs.data()), "all requests");
  if (!outputs_agree()) return false;

  std::fill(outputs.begin(), outputs.end(), NAN);
  example::Blas blas{gpu};
  braid::Flow flow{gpu};
  example::print_time("braid", example::median_ms([&] { serve(flow, blas, network, inputs, outputs); }),
                      "all requests");
  example::print_stats(flow.stats());
  return outputs_agree();
}

}  // namespace

int main(int argc, char** /*argv*/) { return example::exit_status("inference", argc, compare); }
