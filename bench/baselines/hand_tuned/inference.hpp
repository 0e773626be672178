// The requests as one graph launch each. The designs differ in how a request gets in and out.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "baselines/blas_stream.hpp"
#include "baselines/launch.hpp"
#include "inference/problem.hpp"

namespace baseline::inference {

using namespace example::inference;

/// Kernels can address pinned memory, and a graph of kernels alone never waits for a copy engine.
struct CopyQuad {
  __device__ void operator()(std::size_t i, const float* from, float* to) const {
    reinterpret_cast<float4*>(to)[i] = reinterpret_cast<const float4*>(from)[i];
  }
};
static_assert(input_size % 4 == 0 && output_size % 4 == 0);

/// The parts of a request, issued to one stream.
struct Issuer {
  std::shared_ptr<BlasStream> lane;
  Service* s;
  Style style;
  bool copies_by_kernel;

  [[nodiscard]] cudaStream_t stream() const { return lane->stream(); }
  [[nodiscard]] float* first() const { return s->x.front().data(); }
  [[nodiscard]] const float* last() const { return s->x.back().data(); }

  void upload(std::size_t request) const {
    if (copies_by_kernel)
      return style.without_pdl().launch(stream(), input_size / 4, CopyQuad{}, s->input(request), first());
    check(cudaMemcpyAsync(first(), s->input(request), input_size * sizeof(float), cudaMemcpyHostToDevice, stream()));
  }

  void layers() const {
    for (std::size_t l = 0; l < depth; ++l) {
      const Layer& layer = s->network.layers[l];
      float* y = s->x[l + 1].data();
      gemm(lane->blas(), {layer.outputs, layer.inputs, samples}, layer.weights.data(), s->x[l].data(), y);
      style.launch(stream(), s->x[l + 1].size(), layer.activate, layer.bias.data(), y);
    }
  }

  void download(std::size_t request) const {
    if (copies_by_kernel) return style.launch(stream(), output_size / 4, CopyQuad{}, last(), s->output(request));
    check(cudaMemcpyAsync(s->output(request), last(), output_size * sizeof(float), cudaMemcpyDeviceToHost, stream()));
  }

  void patch(const Executable& graph, cudaGraphNode_t up, cudaGraphNode_t down, std::size_t request) const {
    if (copies_by_kernel) {
      style.without_pdl().patch(graph, up, input_size / 4, CopyQuad{}, s->input(request), first());
      style.patch(graph, down, output_size / 4, CopyQuad{}, last(), s->output(request));
      return;
    }
    check(cudaGraphExecMemcpyNodeSetParams1D(graph.get(), up, first(), s->input(request), input_size * sizeof(float),
                                             cudaMemcpyHostToDevice));
    check(cudaGraphExecMemcpyNodeSetParams1D(graph.get(), down, s->output(request), last(), output_size * sizeof(float),
                                             cudaMemcpyDeviceToHost));
  }

  /// A version that calls `serve(request)` for each request, and waits.
  template <class Serve>
  Variant version(const std::string& design, const Serve& serve) const {
    return {(copies_by_kernel ? "hand-tuned: copy kernels " : "hand-tuned: copies ") + design + ", " + style.words(),
            [kept = lane, serve] {
              for (std::size_t request = 0; request < requests; ++request) serve(request);
              kept->finish();
            }};
  }
};

inline Variant with_patched_copies(const Issuer& issuer) {
  cudaGraphNode_t up = nullptr;
  cudaGraphNode_t down = nullptr;
  const Executable graph = capture(issuer.stream(), [&] {
    up = node_of(issuer.stream(), [&] { issuer.upload(0); });
    issuer.layers();
    down = node_of(issuer.stream(), [&] { issuer.download(0); });
  });
  check(cudaGraphUpload(graph.get(), issuer.stream()));
  return issuer.version("patched in the graph", [=](std::size_t request) {
    issuer.patch(graph, up, down, request);
    graph.launch(issuer.stream());
  });
}

inline Variant with_copies_outside(const Issuer& issuer) {
  const Executable graph = capture(issuer.stream(), [&] { issuer.layers(); });
  return issuer.version("outside the graph", [=](std::size_t request) {
    issuer.upload(request);
    graph.launch(issuer.stream());
    issuer.download(request);
  });
}

/// Requests lie in fixed slots of pinned memory, so each slot can have a graph that needs no patch.
inline Variant with_a_graph_for_each_slot(const Issuer& issuer) {
  std::vector<Executable> graphs;
  graphs.reserve(requests);
  for (std::size_t request = 0; request < requests; ++request) {
    graphs.push_back(capture(issuer.stream(), [&] {
      issuer.upload(request);
      issuer.layers();
      issuer.download(request);
    }));
  }
  return issuer.version("in a graph for each slot",
                        [=](std::size_t request) { graphs[request].launch(issuer.stream()); });
}

inline void add_hand_tuned(std::vector<Variant>& variants, Service& s) {
  const auto lane = std::make_shared<BlasStream>(s.network.gpu);
  // cuBLAS sets itself up in its first calls, which are kept out of the captures.
  Issuer{lane, &s, {}, false}.layers();
  lane->finish();

  const std::vector<Style> all = styles();
  for (const Style style : {all.front(), all.back()}) {
    variants.push_back(with_copies_outside({lane, &s, style, false}));
    for (const bool copies_by_kernel : {false, true}) {
      variants.push_back(with_patched_copies({lane, &s, style, copies_by_kernel}));
      variants.push_back(with_a_graph_for_each_slot({lane, &s, style, copies_by_kernel}));
    }
  }
}

}  // namespace baseline::inference
