#include "device/cuda/cuda_graphs.hpp"

#include <algorithm>
#include <array>

#include "base/shortcuts.hpp"
#include "device/cuda/context.hpp"
#include "device/cuda/copy.hpp"
#include "device/cuda/driver.hpp"
#include "device/cuda/fill.hpp"
#include "device/cuda/graph_nodes.hpp"
#include "device/cuda/kernel_chain.hpp"
#include "device/cuda/loop_kernel.hpp"
#include "device/cuda/versions.hpp"
#include "device/host_function.hpp"
#include "device/policy.hpp"
#include "memory/region.hpp"

namespace braid::detail {
namespace {

cudaKernelNodeParams kernel_parameters(const void* function, const Shape& shape, void** arguments) {
  return {const_cast<void*>(function),
          {shape.grid.x, shape.grid.y, shape.grid.z},
          {shape.block.x, shape.block.y, shape.block.z},
          static_cast<unsigned>(shape.shared_bytes),
          arguments,
          nullptr};
}

bool is_copied_by_kernel(const Op& copy) {
  return copy.mover == Mover::kernel && kernels_can_address(source_of(copy)) &&
         kernels_can_address(destination_of(copy));
}

/// Calls `kernel`, `memset`, or another of `calls`' members with the node's parameters in CUDA's
/// form, and returns its status. Adding and patching differ only in those members.
template <class Calls>
cudaError_t with_parameters(const Op& op, const Calls& calls) {
  const Arguments& arguments = op.launch.arguments;
  switch (op.kind) {
    case OpKind::kernel:
      return calls.kernel(kernel_parameters(op.launch.kernel.on_gpu, op.launch.shape, arguments.values));
    case OpKind::copy: {
      if (!is_copied_by_kernel(op)) {
        return is_one_row(destination_of(op)) ? calls.linear_copy(source_of(op), destination_of(op))
                                              : calls.copy(copy_parameters(source_of(op), destination_of(op)));
      }
      CopyLaunch copy = plan_copy(source_of(op), destination_of(op));
      void* argument = &copy.arguments;
      return calls.kernel(kernel_parameters(copy.function, copy.shape, &argument));
    }
    case OpKind::fill: {
      if (const Region to = flattened(destination_of(op)); arguments.types[0].size == 1 && to.slices == 1) {
        return calls.memset(
            {to.data, to.pitch, *static_cast<const unsigned char*>(arguments.values[0]), 1, to.row_bytes, to.rows});
      }
      // Always the kernel, whatever the value, so that a patch never changes the node's kind.
      FillLaunch fill = plan_fill(destination_of(op), arguments.values[0], arguments.types[0].size);
      void* argument = &fill.arguments;
      return calls.kernel(kernel_parameters(fill.function, fill.shape, &argument));
    }
    case OpKind::host_function:
      return calls.host({[](void* function) { static_cast<HostFunction*>(function)->run(); }, host_function_of(op)});
    case OpKind::child:
      return calls.child(child_of(op));
    default:
      return cudaErrorInvalidValue;
  }
}

struct Adding {
  template <class Function, class... Args>
  cudaError_t add(Function function, Args... args) const {
    return attempt(function, node, graph, nullptr, std::size_t{0}, args...);
  }
  [[nodiscard]] cudaError_t kernel(const cudaKernelNodeParams& parameters) const {
    return add(cudaGraphAddKernelNode, &parameters);
  }
  [[nodiscard]] cudaError_t copy(const cudaMemcpy3DParms& parameters) const {
    return add(cudaGraphAddMemcpyNode, &parameters);
  }
  [[nodiscard]] cudaError_t linear_copy(const Region& from, const Region& to) const {
    return add(cudaGraphAddMemcpyNode1D, to.data, from.data, to.row_bytes, cudaMemcpyDefault);
  }
  [[nodiscard]] cudaError_t memset(const cudaMemsetParams& parameters) const {
    return add(cudaGraphAddMemsetNode, &parameters);
  }
  [[nodiscard]] cudaError_t host(const cudaHostNodeParams& parameters) const {
    return add(cudaGraphAddHostNode, &parameters);
  }
  [[nodiscard]] cudaError_t child(NativeGraph inner) const { return add(cudaGraphAddChildGraphNode, inner); }

  NativeNode* node;
  NativeGraph graph;
};

struct Patching {
  template <class Function, class... Args>
  cudaError_t set(Function function, Args... args) const {
    return attempt(function, executable, node, args...);
  }
  [[nodiscard]] cudaError_t kernel(const cudaKernelNodeParams& parameters) const {
    return set(cudaGraphExecKernelNodeSetParams, &parameters);
  }
  /// CUDA patches only copies of one row, and its refusal would show as an error in compute-sanitizer.
  [[nodiscard]] static cudaError_t copy(const cudaMemcpy3DParms& /*parameters*/) { return cudaErrorInvalidValue; }
  [[nodiscard]] cudaError_t linear_copy(const Region& from, const Region& to) const {
    return set(cudaGraphExecMemcpyNodeSetParams1D, to.data, from.data, to.row_bytes, cudaMemcpyDefault);
  }
  [[nodiscard]] cudaError_t memset(const cudaMemsetParams& parameters) const {
    return set(cudaGraphExecMemsetNodeSetParams, &parameters);
  }
  [[nodiscard]] cudaError_t host(const cudaHostNodeParams& parameters) const {
    return set(cudaGraphExecHostNodeSetParams, &parameters);
  }
  [[nodiscard]] cudaError_t child(NativeGraph inner) const { return set(cudaGraphExecChildGraphNodeSetParams, inner); }

  NativeExecutable executable;
  NativeNode node;
};

bool starts_early(NativeNode node) {
  std::size_t count = 0;
  if (attempt(cudaGraphNodeGetDependencies, node, nullptr, nullptr, &count) != cudaSuccess || count == 0) return false;
  std::vector<NativeNode> before(count);
  std::vector<cudaGraphEdgeData> edges(count);
  BRAID_CUDA(cudaGraphNodeGetDependencies, node, before.data(), edges.data(), &count);
  return std::ranges::any_of(
      edges, [](const cudaGraphEdgeData& edge) { return edge.type == cudaGraphDependencyTypeProgrammatic; });
}

bool is_plain(const Shape& shape) { return !shape.cooperative && shape.cluster == Dim{}; }

/// As with launches, the driver's own call is quicker.
bool patch_directly(NativeExecutable executable, NativeNode node, const Launch& launch) {
  static const auto set_parameters =
      driver_function<decltype(cuGraphExecKernelNodeSetParams)>("cuGraphExecKernelNodeSetParams");
  const Shape& shape = launch.shape;
  const CUDA_KERNEL_NODE_PARAMS parameters{static_cast<CUfunction>(launch.kernel.loaded),
                                           shape.grid.x,
                                           shape.grid.y,
                                           shape.grid.z,
                                           shape.block.x,
                                           shape.block.y,
                                           shape.block.z,
                                           static_cast<unsigned>(shape.shared_bytes),
                                           launch.arguments.values,
                                           nullptr,
                                           nullptr,
                                           nullptr};
  return set_parameters(executable, node, &parameters) == CUDA_SUCCESS;
}

const char* reason_for(cudaGraphExecUpdateResult result) {
  switch (result) {
    case cudaGraphExecUpdateErrorTopologyChanged:
      return topology_changed;
    case cudaGraphExecUpdateErrorNodeTypeChanged:
      return node_kind_changed;
    case cudaGraphExecUpdateErrorParametersChanged:
      return parameters_changed;
    case cudaGraphExecUpdateErrorFunctionChanged:
    case cudaGraphExecUpdateErrorUnsupportedFunctionChange:
      return "a kernel changed in a way that CUDA cannot update";
    case cudaGraphExecUpdateErrorAttributesChanged:
      return "a kernel's launch attributes changed";
    case cudaGraphExecUpdateErrorNotSupported:
      return "the graph has a node that CUDA cannot update";
    default:
      return "CUDA gave no reason";
  }
}

class CudaGraphs final : public GraphBackend {
 public:
  CudaGraphs(int index, Kernels& kernels) : index_(index), kernels_(&kernels) {}

  void begin_capture(NativeStream stream, CaptureMode mode) override {
    constexpr std::array modes{cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal,
                               cudaStreamCaptureModeRelaxed};
    const CurrentDevice current{index_};
    BRAID_CUDA(cudaStreamBeginCapture, stream, modes.at(static_cast<std::size_t>(mode)));
  }

  NativeGraph end_capture(NativeStream stream) override {
    const CurrentDevice current{index_};
    NativeGraph graph = nullptr;
    BRAID_CUDA(cudaStreamEndCapture, stream, &graph);
    return graph;
  }

  std::optional<std::uint64_t> capture_of(NativeStream stream) override {
    if (stream == legacy_stream()) return std::nullopt;
    const CurrentDevice current{index_};
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    unsigned long long id = 0;
    BRAID_CUDA(cudaStreamGetCaptureInfo, stream, &status, &id, nullptr, nullptr, nullptr, nullptr);
    return status == cudaStreamCaptureStatusNone ? std::nullopt : std::optional<std::uint64_t>{id};
  }

  bool bars_legacy_stream() override {
    const CurrentDevice current{index_};
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    return attempt(cudaStreamIsCapturing, legacy_stream(), &status) == cudaErrorStreamCaptureImplicit;
  }

  NativeGraph create() override {
    const CurrentDevice current{index_};
    NativeGraph graph = nullptr;
    BRAID_CUDA(cudaGraphCreate, &graph, 0U);
    return graph;
  }

  void destroy(NativeGraph graph) noexcept override {
    release_on(index_, [&] { BRAID_CUDA_QUIETLY(cudaGraphDestroy, graph); });
  }

  NativeNode add(NativeGraph graph, const Op& op) override {
    const BesideCaptures scope{index_};
    NativeNode node = nullptr;
    const Adding adding{&node, graph};
    const auto add_node = [&] {
      if (op.kind == OpKind::none) return adding.add(cudaGraphAddEmptyNode);
      if (op.kind == OpKind::record) return adding.add(cudaGraphAddEventRecordNode, event_of(op));
      if (op.kind == OpKind::wait) return adding.add(cudaGraphAddEventWaitNode, event_of(op));
      return with_parameters(op, adding);
    };
    check("adding a graph node", add_node());

    const Shape& shape = op.launch.shape;
    cudaKernelNodeAttrValue value{};
    if (op.kind == OpKind::kernel && shape.cluster != Dim{}) {
      value.clusterDim = {shape.cluster.x, shape.cluster.y, shape.cluster.z};
      BRAID_CUDA(cudaGraphKernelNodeSetAttribute, node, cudaLaunchAttributeClusterDimension, &value);
    }
    if (op.kind == OpKind::kernel && shape.cooperative) {
      value.cooperative = 1;
      BRAID_CUDA(cudaGraphKernelNodeSetAttribute, node, cudaLaunchAttributeCooperative, &value);
    }
    return node;
  }

  void connect(NativeGraph graph, NativeNode from, NativeNode to, bool early) override {
    const CurrentDevice current{index_};
    cudaGraphEdgeData edge{};
    if (early) {
      edge.from_port = cudaGraphKernelNodePortProgrammatic;
      edge.type = cudaGraphDependencyTypeProgrammatic;
    }
    BRAID_CUDA(cudaGraphAddDependencies, graph, &from, &to, &edge, std::size_t{1});
  }

  void set_priority(NativeNode node, int priority) override {
    const CurrentDevice current{index_};
    if (type_of(node) != cudaGraphNodeTypeKernel) return;
    int least = 0;
    int greatest = 0;
    BRAID_CUDA(cudaDeviceGetStreamPriorityRange, &least, &greatest);
    cudaKernelNodeAttrValue value{};
    value.priority = std::clamp(priority, greatest, least);
    BRAID_CUDA(cudaGraphKernelNodeSetAttribute, node, cudaLaunchAttributePriority, &value);
  }

  std::vector<NativeNode> add_kernels_of(NativeGraph graph, NativeGraph child) override {
    const BesideCaptures scope{index_};
    return copy_kernel_chain(graph, plain_chain(child));
  }

  bool patch_kernels(NativeExecutable executable, const std::vector<NativeNode>& kernels, NativeGraph child) override {
    const CurrentDevice current{index_};
    return patch_kernel_chain(executable, kernels, plain_chain(child));
  }

  std::optional<LoopBody> add_loop(NativeGraph graph, const LoopSpec& loop) override {
    const BesideCaptures scope{index_};
    cudaGraphConditionalHandle condition = 0;
    const cudaError_t status = attempt(cudaGraphConditionalHandleCreate, &condition, graph, 0U, 0U);
    if (status == cudaErrorNotSupported) return std::nullopt;
    check("cudaGraphConditionalHandleCreate", status);

    const auto add_decision = [&](NativeGraph into, bool first) {
      const LoopArguments arguments{condition, loop.stop, loop.counter, loop.max_iterations, first};
      ArgumentList list{arguments};
      return add(into, {.kind = OpKind::kernel, .launch = {{loop_kernel()}, {}, 0, list.view()}});
    };
    NativeNode first = add_decision(graph, true);
    cudaGraphNodeParams parameters{};
    parameters.type = cudaGraphNodeTypeConditional;
    parameters.conditional.handle = condition;
    parameters.conditional.type = cudaGraphCondTypeWhile;
    parameters.conditional.size = 1;
    NativeNode node = nullptr;
    BRAID_CUDA(cudaGraphAddNode, &node, graph, &first, nullptr, std::size_t{1}, &parameters);
    NativeGraph body = parameters.conditional.phGraph_out[0];
    return LoopBody{body, add_decision(body, false), kernels_->prepare({.kernel = {loop_kernel()}}).can_start_early};
  }

  std::vector<NativeNode> nodes(NativeGraph graph) override {
    const CurrentDevice current{index_};
    return nodes_of(graph);
  }

  std::vector<NativeNode> followers(NativeNode node) override {
    const CurrentDevice current{index_};
    std::size_t count = 0;
    BRAID_CUDA(cudaGraphNodeGetDependentNodes, node, nullptr, nullptr, &count);
    std::vector<NativeNode> found(count);
    std::vector<cudaGraphEdgeData> edges(count);
    if (count != 0) BRAID_CUDA(cudaGraphNodeGetDependentNodes, node, found.data(), edges.data(), &count);
    return found;
  }

  CaptureContents contents_of(NativeGraph captured) override {
    const BesideCaptures scope{index_};
    return detail::contents_of(captured);
  }

  std::pair<OpKind, std::string> describe(NativeNode node) override {
    // In the order of `cudaGraphNodeType`.
    constexpr std::array kinds{OpKind::kernel, OpKind::copy, OpKind::fill, OpKind::host_function,
                               OpKind::child,  OpKind::none, OpKind::wait, OpKind::record};
    const CurrentDevice current{index_};
    const cudaGraphNodeType type = type_of(node);
    const auto number = static_cast<std::size_t>(type);
    cudaKernelNodeParams kernel{};
    const bool named =
        type == cudaGraphNodeTypeKernel && attempt(cudaGraphKernelNodeGetParams, node, &kernel) == cudaSuccess;
    return {number < kinds.size() ? kinds.at(number) : OpKind::other, named ? kernels_->name_of({kernel.func}) : ""};
  }

  NativeExecutable instantiate(NativeGraph graph, bool uses_node_priorities) override {
    const BesideCaptures scope{index_};
    NativeExecutable executable = nullptr;
    // Without the flag, a graph that allocates a buffer and keeps it could be launched only once.
    const bool allocates =
        std::ranges::any_of(nodes(graph), [](NativeNode node) { return type_of(node) == cudaGraphNodeTypeMemAlloc; });
    BRAID_CUDA(cudaGraphInstantiateWithFlags, &executable, graph,
               (allocates ? unsigned{cudaGraphInstantiateFlagAutoFreeOnLaunch} : 0U) |
                   (uses_node_priorities ? unsigned{cudaGraphInstantiateFlagUseNodePriority} : 0U));
    return executable;
  }

  void destroy(NativeExecutable executable) noexcept override {
    release_on(index_, [&] { BRAID_CUDA_QUIETLY(cudaGraphExecDestroy, executable); });
  }

  void upload(NativeExecutable executable, NativeStream stream) override {
    const BesideCaptures scope{index_};
    BRAID_CUDA(cudaGraphUpload, executable, stream);
  }

  void launch(NativeExecutable executable, NativeStream stream) override {
    const CurrentDevice current{index_};
    BRAID_CUDA(cudaGraphLaunch, executable, stream);
  }

  bool patch(NativeExecutable executable, NativeNode node, const Op& op, bool has_same_attributes) override {
    const CurrentDevice current{index_};
    // A patch leaves a node's attributes and edges as they are.
    if (op.kind == OpKind::kernel && !has_same_attributes && !has_attributes_of(node, op.launch.shape)) return false;
    if (op.kind == OpKind::kernel && is_on(Shortcut::direct_driver_calls) &&
        patch_directly(executable, node, op.launch))
      return true;
    const BesideCaptures scope{index_};
    const cudaError_t status = with_parameters(op, Patching{executable, node});
    if (ruins_context(status)) check("patching a graph node", status);
    return status == cudaSuccess;
  }

  const char* update(NativeExecutable executable, NativeGraph graph) override {
    const BesideCaptures scope{index_};
    cudaGraphExecUpdateResultInfo info{};
    const cudaError_t status = attempt(cudaGraphExecUpdate, executable, graph, &info);
    if (status == cudaErrorGraphExecUpdateFailure) return reason_for(info.result);
    check("cudaGraphExecUpdate", status);
    return nullptr;
  }

 private:
  /// The graph's nodes if each is a plain kernel, and the only one to follow the one before it.
  std::vector<NativeNode> plain_chain(NativeGraph graph) {
    std::vector<NativeNode> chain = nodes(graph);
    if (chain.size() > policy::max_spliced_kernels) return {};
    for (std::size_t i = 0; i < chain.size(); ++i) {
      const std::vector<NativeNode> next = i + 1 < chain.size() ? std::vector{chain[i + 1]} : std::vector<NativeNode>{};
      if (type_of(chain[i]) != cudaGraphNodeTypeKernel || !has_attributes_of(chain[i], {}) ||
          followers(chain[i]) != next)
        return {};
    }
    return chain;
  }

  static bool has_attributes_of(NativeNode node, const Shape& shape) {
    if (!shape.early_start && starts_early(node)) return false;
    cudaKernelNodeAttrValue cooperative{};
    cudaKernelNodeAttrValue cluster{};
    if (attempt(cudaGraphKernelNodeGetAttribute, node, cudaLaunchAttributeCooperative, &cooperative) != cudaSuccess)
      return false;
    if (attempt(cudaGraphKernelNodeGetAttribute, node, cudaLaunchAttributeClusterDimension, &cluster) != cudaSuccess)
      return is_plain(shape);
    const auto& [x, y, z] = cluster.clusterDim;
    return (cooperative.cooperative != 0) == shape.cooperative &&
           Dim{std::max(x, 1U), std::max(y, 1U), std::max(z, 1U)} == shape.cluster;
  }

  int index_;
  Kernels* kernels_;
};

}  // namespace

std::unique_ptr<GraphBackend> make_cuda_graphs(int index, Kernels& kernels) {
  return std::make_unique<CudaGraphs>(index, kernels);
}

}  // namespace braid::detail
