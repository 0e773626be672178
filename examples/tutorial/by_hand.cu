// The tutorial's loop as a captured graph, with the changing rate patched in by hand. Nothing here knows of braid.
#include <algorithm>

#include "problem.hpp"

namespace tutorial {

/// Its handles last as long as the process.
struct StepGraph {
  cudaGraphExec_t executable = nullptr;
  /// The `descend` of each step.
  std::vector<cudaGraphNode_t> descents;
};

static cudaGraphNode_t last_captured(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* nodes = nullptr;
  std::size_t count = 0;
#if CUDART_VERSION >= 13000
  check(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, nullptr, &count));
#else
  check(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &count));
#endif
  if (count != 1) throw std::runtime_error{"the capture does not end in one node"};
  return nodes[0];
}

static StepGraph capture(const Problem& p, int steps_in_graph) {
  constexpr std::size_t workspace_bytes = 1 << 20;
  static void* workspace = nullptr;
  if (workspace == nullptr) check(cudaMalloc(&workspace, workspace_bytes));
  check(cublasSetStream(p.blas, p.stream));
  check(cublasSetWorkspace(p.blas, workspace, workspace_bytes));
  const auto find_gradient = [&] {
    multiply(p.blas, CUBLAS_OP_N, p.data, p.weights, p.scores);
    subtract_labels<<<samples / block, block, 0, p.stream>>>(p.labels, p.scores);
    multiply(p.blas, CUBLAS_OP_T, p.data, p.scores, p.gradient);
  };
  find_gradient();  // cuBLAS sets itself up in its first calls

  StepGraph result;
  check(cudaStreamBeginCapture(p.stream, cudaStreamCaptureModeThreadLocal));
  for (int step = 0; step < steps_in_graph; ++step) {
    find_gradient();
    descend<<<features / block, block, 0, p.stream>>>(p.gradient, p.weights, rate_at(step));
    result.descents.push_back(last_captured(p.stream));
  }
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(p.stream, &graph));
  check(cudaGetLastError());
  check(cudaGraphInstantiateWithFlags(&result.executable, graph, 0));
  return result;
}

template <int StepsInGraph>
static void train(const Problem& p) {
  static_assert(steps % StepsInGraph == 0);
  // A program trains once, so building the graph is timed, as it is in `after.cu`.
  const StepGraph graph = capture(p, StepsInGraph);

  const float* gradient = p.gradient;
  float* weights = p.weights;
  float rate = 0;
  void* arguments[] = {&gradient, &weights, &rate};
  const cudaKernelNodeParams descent{reinterpret_cast<void*>(&descend), features / block, block, 0, arguments, nullptr};
  for (int step = 0; step < steps;) {
    for (cudaGraphNode_t node : graph.descents) {
      rate = rate_at(step++);
      check(cudaGraphExecKernelNodeSetParams(graph.executable, node, &descent));
    }
    check(cudaGraphLaunch(graph.executable, p.stream));
  }
}

template <int StepsInGraph>
static int run_with() {
  std::printf("Steps in a graph: %d\n", StepsInGraph);
  return run(train<StepsInGraph>);
}

}  // namespace tutorial

int main() {
  using tutorial::run_with;
  return std::max({run_with<1>(), run_with<4>(), run_with<10>()});
}
