// A multilayer perceptron with random weights: on the GPU, and as a reference on the CPU.
//
// A sample is one column of a matrix, so a batch of them is one run of memory.
#pragma once

#include <algorithm>
#include <braid/buffer.hpp>
#include <cmath>
#include <cstddef>
#include <random>
#include <utility>
#include <vector>

namespace example {

struct Parameters {
  std::vector<float> weights;
  std::vector<float> bias;
};

/// The parameters of each layer.
using Model = std::vector<Parameters>;

inline std::vector<float> random_values(std::mt19937& random, std::size_t count, float bound) {
  std::uniform_real_distribution<float> uniform{-bound, bound};
  std::vector<float> values(count);
  for (float& value : values) value = uniform(random);
  return values;
}

/// `widths` holds the size of a sample, and then of each layer's output.
inline Model random_model(std::mt19937& random, braid::Span<const int> widths) {
  Model model(widths.size() - 1);
  for (std::size_t l = 0; l < model.size(); ++l) {
    // This bound keeps the values' size the same from layer to layer.
    const float bound = std::sqrt(6 / static_cast<float>(widths[l]));
    model[l].weights = random_values(random, widths[l] * widths[l + 1], bound);
    model[l].bias = random_values(random, widths[l + 1], 0.1F);
  }
  return model;
}

/// The network on the CPU, a sample at a time and in double precision.
inline std::vector<double> reference(const Model& model, const std::vector<float>& inputs) {
  const auto width = static_cast<std::ptrdiff_t>(model.front().weights.size() / model.front().bias.size());
  std::vector<double> outputs;
  for (auto sample = inputs.begin(); sample != inputs.end(); sample += width) {
    std::vector<double> x(sample, sample + width);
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

/// Outputs are near 1 in size, and single precision leaves them about 1e-6 out.
inline bool agrees(double expected, float output) { return std::abs(expected - output) <= 1e-3; }

/// What follows a layer's product.
struct Activate {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const float* bias, float* y) const {
    const float sum = y[i] + bias[i % width];
    y[i] = rectify && sum < 0 ? 0 : sum;
  }
  int width;
  bool rectify;
};

struct Layer {
  int inputs;
  int outputs;
  Activate activate;
  braid::Buffer<float> weights, bias;
};

/// Nothing writes it, so any number of flows and streams may share it.
struct Network {
  braid::Device gpu;
  std::vector<Layer> layers;
};

inline Network upload(braid::Device gpu, const Model& model) {
  const auto on_gpu = [&](const std::vector<float>& values) {
    braid::Buffer<float> buffer{gpu, values.size()};
    gpu.copy(values, buffer);
    return buffer;
  };
  Network network{gpu, {}};
  for (const Parameters& layer : model) {
    const auto outputs = static_cast<int>(layer.bias.size());
    network.layers.push_back({static_cast<int>(layer.weights.size()) / outputs,
                              outputs,
                              {outputs, &layer != &model.back()},
                              on_gpu(layer.weights),
                              on_gpu(layer.bias)});
  }
  return network;
}

/// Layer `l` reads buffer `l` and writes the next.
using Activations = std::vector<braid::Buffer<float>>;

/// Room for a batch of so many samples.
inline Activations make_activations(const Network& network, std::size_t samples) {
  Activations activations;
  activations.emplace_back(network.gpu, samples * network.layers.front().inputs);
  for (const Layer& layer : network.layers) activations.emplace_back(network.gpu, samples * layer.outputs);
  return activations;
}

}  // namespace example
