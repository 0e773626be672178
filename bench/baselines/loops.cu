#include <algorithm>
#include <array>
#include <vector>

#include "baselines/handles.hpp"
#include "baselines/loops.hpp"
#include "graph_kernels.hpp"
#include "kernels.hpp"

namespace braid::bench {
namespace {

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

}  // namespace

std::function<void()> plain_launches(const Loop& loop) {
  return [loop] {
    for (int iteration = 0; iteration < loop.iterations; ++iteration)
      loop.for_each_step(iteration, [&](float* x, int /*step*/, float addend) { add_on_stream(loop, x, addend); });
    finish(loop.stream);
  };
}

std::function<void()> captured_and_updated(const Loop& loop) {
  const auto issue = [loop](int iteration) {
    loop.for_each_step(iteration, [&](float* x, int /*step*/, float addend) { add_on_stream(loop, x, addend); });
  };
  return [loop, issue, executable = baseline::capture(loop.stream, [&] { issue(0); })] {
    for (int iteration = 0; iteration < loop.iterations; ++iteration) {
      cudaGraph_t graph = nullptr;
      check(cudaStreamBeginCapture(loop.stream, cudaStreamCaptureModeThreadLocal));
      issue(iteration);
      check(cudaStreamEndCapture(loop.stream, &graph));
      cudaGraphExecUpdateResultInfo result{};
      check(cudaGraphExecUpdate(executable.get(), graph, &result));
      executable.launch(loop.stream);
      check(cudaGraphDestroy(graph));
    }
    finish(loop.stream);
  };
}

std::function<void()> breadth_first_on_streams(const Loop& loop) {
  std::vector<baseline::SharedStream> streams(loop.chains);
  std::ranges::generate(streams, baseline::new_stream);
  return [loop, streams] {
    Loop in_stream = loop;
    for (int level = 0; level < loop.iterations * loop.length; ++level) {
      for (int chain = 0; chain < loop.chains; ++chain) {
        in_stream.stream = streams[chain].get();
        add_on_stream(in_stream, loop.array(chain), loop.addend(level / loop.length, level % loop.length));
      }
    }
    for (const baseline::SharedStream& stream : streams) finish(stream.get());
  };
}

std::function<void()> hand_tuned_graph(const Loop& loop, bool pdl) {
  struct ChangingNode {
    cudaGraphNode_t node;
    float* x;
    int step;
  };
  const baseline::SharedGraph graph = baseline::new_graph();
  std::vector<ChangingNode> changing;
  cudaGraphNode_t last = nullptr;
  loop.for_each_step(0, [&](float* x, int step, float addend) {
    cudaGraphNode_t before = last;
    with_parameters(loop, x, addend, [&](const cudaKernelNodeParams& parameters) {
      check(cudaGraphAddKernelNode(&last, graph.get(), nullptr, 0, &parameters));
    });
    if (step > 0) baseline::connect(graph.get(), before, last, pdl);
    if (loop.addend(1, step) != addend) changing.push_back({last, x, step});
  });

  // A graph that is patched before its upload stays slower.
  const baseline::Executable executable{graph};
  check(cudaGraphUpload(executable.get(), loop.stream));
  return [loop, changing, executable] {
    for (int iteration = 0; iteration < loop.iterations; ++iteration) {
      for (const ChangingNode& each : changing) {
        with_parameters(loop, each.x, loop.addend(iteration, each.step), [&](const cudaKernelNodeParams& parameters) {
          check(cudaGraphExecKernelNodeSetParams(executable.get(), each.node, &parameters));
        });
      }
      executable.launch(loop.stream);
    }
    finish(loop.stream);
  };
}

std::function<void()> hand_tuned_while_node(const Loop& loop, float limit) {
  const baseline::SharedGraph graph = baseline::new_graph();
  cudaGraphConditionalHandle go_on = 0;
  // The condition starts true at each launch.
  check(cudaGraphConditionalHandleCreate(&go_on, graph.get(), 1, cudaGraphCondAssignDefault));
  baseline::capture_into(baseline::add_while_node(graph.get(), {}, go_on), loop.stream, [&] {
    loop.for_each_step(0, [&](float* x, int /*step*/, float addend) { add_on_stream(loop, x, addend); });
    decide_in_while_node(loop.stream, loop.data, limit, go_on);
  });
  check(cudaGetLastError());
  return [loop, executable = baseline::Executable{graph}] { executable.launch(loop.stream); };
}

}  // namespace braid::bench
