#include "device/cuda/kernel_chain.hpp"

#include "device/cuda/driver.hpp"

namespace braid::detail {
namespace {

/// The runtime cannot describe a kernel that a library launched through the driver.
CUDA_KERNEL_NODE_PARAMS parameters_of(NativeNode node) {
  static const auto get = driver_function<decltype(cuGraphKernelNodeGetParams)>("cuGraphKernelNodeGetParams");
  CUDA_KERNEL_NODE_PARAMS parameters{};
  check("cuGraphKernelNodeGetParams", static_cast<cudaError_t>(get(node, &parameters)));
  return parameters;
}

}  // namespace

std::vector<NativeNode> copy_kernel_chain(NativeGraph graph, std::span<const NativeNode> chain) {
  static const auto add = driver_function<decltype(cuGraphAddKernelNode)>("cuGraphAddKernelNode");
  static const auto copy_attributes =
      driver_function<decltype(cuGraphKernelNodeCopyAttributes)>("cuGraphKernelNodeCopyAttributes");
  std::vector<NativeNode> added;
  for (NativeNode original : chain) {
    const CUDA_KERNEL_NODE_PARAMS parameters = parameters_of(original);
    NativeNode node = nullptr;
    const NativeNode* last = added.empty() ? nullptr : &added.back();
    check("cuGraphAddKernelNode",
          static_cast<cudaError_t>(add(&node, graph, last, last != nullptr ? 1 : 0, &parameters)));
    check("cuGraphKernelNodeCopyAttributes", static_cast<cudaError_t>(copy_attributes(node, original)));
    added.push_back(node);
  }
  return added;
}

bool patch_kernel_chain(NativeExecutable executable, std::span<const NativeNode> nodes,
                        std::span<const NativeNode> chain) {
  static const auto set = driver_function<decltype(cuGraphExecKernelNodeSetParams)>("cuGraphExecKernelNodeSetParams");
  if (nodes.size() != chain.size()) return false;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const CUDA_KERNEL_NODE_PARAMS parameters = parameters_of(chain[i]);
    if (set(executable, nodes[i], &parameters) != CUDA_SUCCESS) return false;
  }
  return true;
}

}  // namespace braid::detail
