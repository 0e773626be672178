// The tutorial's loop as a captured graph of a few steps, with the changing rate patched in.
#pragma once

#include <braid/buffer.hpp>
#include <vector>

#include "baselines/handles.hpp"
#include "tutorial/kernels.hpp"
#include "tutorial/problem.hpp"

namespace baseline::tutorial {

using namespace ::tutorial;
using ::tutorial::check;

/// `steps_in_graph` divides `steps`. A program trains once, so this builds its graph, as `after.cu` does. It returns
/// the graph, which may still be running.
inline Executable train_in_graphs(const Problem& p, braid::Buffer<char>& workspace, int steps_in_graph) {
  check(cublasSetStream(p.blas, p.stream));
  check(cublasSetWorkspace(p.blas, workspace.data(), workspace.size()));
  const auto find_gradient = [&] {
    multiply(p.blas, CUBLAS_OP_N, p.data, p.weights, p.scores);
    subtract_labels<<<samples / block, block, 0, p.stream>>>(p.labels, p.scores);
    multiply(p.blas, CUBLAS_OP_T, p.data, p.scores, p.gradient);
  };
  find_gradient();  // cuBLAS sets itself up in its first calls

  std::vector<cudaGraphNode_t> descents;
  const Executable graph = capture(p.stream, [&] {
    for (int step = 0; step < steps_in_graph; ++step) {
      find_gradient();
      descend<<<features / block, block, 0, p.stream>>>(p.gradient, p.weights, rate_at(step));
      descents.push_back(last_captured(p.stream).at(0));
    }
  });
  check(cudaGetLastError());
  check(cudaGraphUpload(graph.get(), p.stream));

  const float* gradient = p.gradient;
  float* weights = p.weights;
  float rate = 0;
  void* arguments[] = {&gradient, &weights, &rate};
  const cudaKernelNodeParams descent{reinterpret_cast<void*>(&descend), features / block, block, 0, arguments, nullptr};
  for (int step = 0; step < steps;) {
    for (cudaGraphNode_t node : descents) {
      rate = rate_at(step++);
      check(cudaGraphExecKernelNodeSetParams(graph.get(), node, &descent));
    }
    graph.launch(p.stream);
  }
  return graph;
}

}  // namespace baseline::tutorial
