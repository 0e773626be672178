#include "graph_by_hand.hpp"

#include <array>
#include <memory>
#include <vector>

#include "graph_kernels.hpp"
#include "kernels.hpp"

namespace braid::bench {
namespace {

using SharedGraph = std::shared_ptr<CUgraph_st>;
using SharedExecutable = std::shared_ptr<CUgraphExec_st>;

SharedGraph new_graph() {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0));
  return {graph, cudaGraphDestroy};
}

SharedExecutable instantiate(const SharedGraph& graph) {
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0));
  return {executable, cudaGraphExecDestroy};
}

/// Calls `use` with the parameters of a kernel node.
template <class Use>
void with_parameters(const Loop& loop, float* x, float addend, const Use& use) {
  unsigned size = loop.size;
  unsigned cycles = loop.cycles;
  std::array<void*, 4> arguments{static_cast<void*>(&x), &size, &addend, &cycles};
  cudaKernelNodeParams parameters{};
  parameters.func = reinterpret_cast<void*>(loop.kernel);
  parameters.gridDim = dim3{loop.grid()};
  parameters.blockDim = dim3{Loop::block};
  parameters.kernelParams = arguments.data();
  use(parameters);
}

/// Adds a while node that starts with its condition true, and returns its body, which the graph owns.
cudaGraph_t add_while_node(cudaGraph_t graph, cudaGraphConditionalHandle& go_on) {
  check(cudaGraphConditionalHandleCreate(&go_on, graph, 1, cudaGraphCondAssignDefault));
  cudaGraphNodeParams parameters{};
  parameters.type = cudaGraphNodeTypeConditional;
  parameters.conditional.handle = go_on;
  parameters.conditional.type = cudaGraphCondTypeWhile;
  parameters.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
#else
  check(cudaGraphAddNode(&node, graph, nullptr, 0, &parameters));
#endif
  return parameters.conditional.phGraph_out[0];
}

}  // namespace

std::function<void()> plain_launches(const Loop& loop) {
  return [loop] {
    for (int iteration = 0; iteration < loop.iterations; ++iteration)
      loop.for_each_step(iteration, [&](float* x, int /*step*/, float addend) { add_by_hand(loop, x, addend); });
    finish(loop.stream);
  };
}

std::function<void()> graph_by_hand(const Loop& loop) {
  struct ChangingNode {
    cudaGraphNode_t node;
    float* x;
    int step;
  };
  const SharedGraph graph = new_graph();
  std::vector<ChangingNode> changing;
  cudaGraphNode_t last = nullptr;
  loop.for_each_step(0, [&](float* x, int step, float addend) {
    cudaGraphNode_t before = last;
    with_parameters(loop, x, addend, [&](const cudaKernelNodeParams& parameters) {
      check(cudaGraphAddKernelNode(&last, graph.get(), step > 0 ? &before : nullptr, step > 0 ? 1 : 0, &parameters));
    });
    if (loop.addend(1, step) != addend) changing.push_back({last, x, step});
  });

  // The nodes' names last only as long as the graph.
  return [loop, graph, changing, executable = instantiate(graph)] {
    for (int iteration = 0; iteration < loop.iterations; ++iteration) {
      for (const ChangingNode& each : changing) {
        with_parameters(loop, each.x, loop.addend(iteration, each.step), [&](const cudaKernelNodeParams& parameters) {
          check(cudaGraphExecKernelNodeSetParams(executable.get(), each.node, &parameters));
        });
      }
      check(cudaGraphLaunch(executable.get(), loop.stream));
    }
    finish(loop.stream);
  };
}

std::function<void()> while_node_by_hand(const Loop& loop, float limit) {
  const SharedGraph graph = new_graph();
  cudaGraphConditionalHandle go_on = 0;
  cudaGraph_t body = add_while_node(graph.get(), go_on);
  check(cudaStreamBeginCaptureToGraph(loop.stream, body, nullptr, nullptr, 0, cudaStreamCaptureModeRelaxed));
  loop.for_each_step(0, [&](float* x, int /*step*/, float addend) { add_by_hand(loop, x, addend); });
  decide_in_while_node(loop.stream, loop.data, limit, go_on);
  check(cudaStreamEndCapture(loop.stream, &body));
  check(cudaGetLastError());
  return [loop, graph, executable = instantiate(graph)] { check(cudaGraphLaunch(executable.get(), loop.stream)); };
}

}  // namespace braid::bench
