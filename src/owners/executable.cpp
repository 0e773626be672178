#include <braid/graph.hpp>
#include <tuple>
#include <utility>

#include "base/blame.hpp"
#include "base/core.hpp"
#include "base/shortcuts.hpp"
#include "device/graph_state.hpp"
#include "device/stream_state.hpp"
#include "owners/owned_op.hpp"

namespace braid {

using namespace detail;

namespace {

auto attributes_of(const Shape& shape) { return std::tie(shape.cluster, shape.cooperative, shape.early_start); }

}  // namespace

Executable::Executable(const Graph& graph)
    : state_(as_call("Executable", {}, [&] { return make_ref<ExecutableState>(Core::state(graph)); })) {}

Executable Executable::adopt(Device device, NativeExecutable executable) {
  if (executable == nullptr) throw UsageError{"Executable::adopt: the executable is null"};
  return Executable{make_ref<ExecutableState>(Core::state(device), executable)};
}

void Executable::launch(const Stream& stream) const {
  as_call("Executable::launch", {}, [&] {
    StreamState& target = *Core::state(stream);
    DeviceState& device = *state_->device;
    if (&target.device() != &device) throw UsageError{"the stream belongs to another device"};
    if (device.graphs().capture_of(target.native())) {
      throw CaptureError{"an executable cannot be launched into a capture; add its graph with Graph::child"};
    }
    KeepAlive keep_alive = state_->keep_alive;
    for (const auto& [node, more] : state_->patched) keep_alive.add(more);
    for (const Ref<HostFunction>& function : keep_alive.functions) function->report_to(target.failure());
    device.graphs().launch(native(), target.native());
    target.keep(std::move(keep_alive));
  });
}

void Patch::submit(const Op& given) const {
  OwnedOp owned{*executable_->device, given, "Patch"};
  owned.as_call([&] {
    if (owned.op.kind == OpKind::none) throw UsageError{"a node cannot be patched to do nothing"};
    const auto known = executable_->patched_shapes.find(node_.native);
    const bool has_same_attributes = known != executable_->patched_shapes.end() &&
                                     attributes_of(known->second) == attributes_of(owned.op.launch.shape);
    if (!executable_->device->graphs().patch(executable_->native, node_.native, owned.op, has_same_attributes)) {
      throw UsageError{
          "the node is not of the graph that was instantiated, is of another kind, or cannot change in "
          "this way; build a new graph and call Executable::update"};
    }
  });
  if (owned.op.kind == OpKind::kernel && is_on(Shortcut::known_attributes))
    executable_->patched_shapes[node_.native] = owned.op.launch.shape;
  if (owned.keep_alive.empty()) {
    executable_->patched.erase(node_.native);
  } else {
    executable_->patched[node_.native] = std::move(owned.keep_alive);
  }
}

Update Executable::try_update(const Graph& graph) {
  const GraphState& next = *Core::state(graph);
  if (next.device != state_->device) throw UsageError{"Executable::update: the graph belongs to another device"};
  if (const char* reason = state_->device->graphs().update(native(), next.native)) return {false, reason};
  state_->keep_alive = next.keep_alive;
  state_->patched.clear();
  state_->patched_shapes.clear();
  return {};
}

Update Executable::update(const Graph& graph) {
  Update result = try_update(graph);
  if (!result.in_place) *this = Executable{graph};
  return result;
}

NativeExecutable Executable::native() const noexcept { return state_->native; }
ExecutableState& Executable::state() noexcept { return *state_; }

}  // namespace braid
