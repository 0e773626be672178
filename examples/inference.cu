// Serves small requests with a multilayer perceptron: a cuBLAS product and a kernel for each layer.
//
// The products are capturable steps (see `blas.hpp`), so a request becomes one graph, in which only
// the two copies are patched. It needs a GPU.
#include <algorithm>
#include <braid/braid.hpp>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#include "blas.hpp"
#include "by_hand/inference.hpp"
#include "comparison.hpp"
#include "network.hpp"
#include "plain/inference.hpp"
#include "problems/inference.hpp"

namespace {

using namespace example::inference;
using braid::in, braid::inout;

void serve(braid::Flow& flow, example::Blas& blas, Service& s) {
  for (std::size_t request = 0; request < requests; ++request) {
    flow.copy(s.inputs.subspan(request * input_size, input_size), s.x.front());
    for (std::size_t l = 0; l < depth; ++l) {
      const example::Layer& layer = s.network.layers[l];
      blas.multiply(flow, {layer.outputs, layer.inputs, samples}, layer.weights, s.x[l], s.x[l + 1]);
      flow.for_each(s.x[l + 1].size(), layer.activate, in(layer.bias), inout(s.x[l + 1]));
    }
    flow.copy(s.x.back(), s.outputs.subspan(request * output_size, output_size));
    flow.submit();
  }
  flow.wait();
}

// The rest is the comparison.

bool compare() {
  const braid::Device gpu = braid::Device::gpu();
  example::print_device(gpu);
  std::printf("Network  %zu layers; %zu requests of %d samples\n", depth, requests, samples);

  std::mt19937 random{1};
  const example::Model model = example::random_model(random, widths);
  const std::vector<float> values = example::random_values(random, requests * input_size, 1);
  const std::vector<double> expected = example::reference(model, values);
  Service s{example::upload(gpu, model)};
  std::copy(values.begin(), values.end(), s.inputs.begin());
  example::Blas blas{gpu};
  braid::Flow flow{gpu};

  std::vector<example::Version> versions{plain(s)};
  add_by_hand(versions, s);
  versions.push_back({example::Written::with_braid, "a submit for each request", [&] { serve(flow, blas, s); }});

  const auto reset = [&] { std::fill(s.outputs.begin(), s.outputs.end(), NAN); };
  const auto judge = [&] {
    return example::Verdict{std::equal(expected.begin(), expected.end(), s.outputs.begin(), example::agrees)};
  };
  const bool agree = example::compare_versions(versions, {reset, judge});
  example::print_stats(flow.stats());
  return agree;
}

}  // namespace

int main(int argc, char** /*argv*/) { return example::exit_status("inference", argc, compare); }
