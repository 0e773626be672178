// What lies behind `Graph`, `Capture` and `Executable`. Flows use these too.
#pragma once

#include <unordered_map>

#include "device/device_state.hpp"
#include "device/graph_backend.hpp"
#include "device/keep_alive.hpp"

namespace braid::detail {

class GraphState final : public Counted {
 public:
  GraphState(DeviceState& owner, NativeGraph graph) noexcept : device(&owner), native(graph) {}
  ~GraphState() override { device->graphs().destroy(native); }

  DeviceState* device;
  NativeGraph native;
  KeepAlive keep_alive;
  /// Whether its kernels have priorities of their own, in place of the stream's.
  bool has_priorities = false;
  /// The nodes seen so far, and whether each is a kernel that may use programmatic dependent launch.
  std::unordered_map<NativeNode, bool> starts_early;
};

class CaptureState final : public Counted {
 public:
  /// The stream must outlive it; `stream_owner` may see to that.
  CaptureState(DeviceState& device, NativeStream stream, CaptureMode mode, Ref<Counted> stream_owner = {});
  ~CaptureState() override;

  Ref<GraphState> end();

 private:
  DeviceState* device_;
  NativeStream stream_;
  CaptureMode mode_;
  Ref<Counted> stream_owner_;
  std::uint64_t id_ = 0;
  bool open_ = true;
};

/// Whether this thread has a capture open that bars unsafe calls.
bool thread_is_capturing() noexcept;

/// While it lives, that is false: for an allocation that braid itself makes to last as long as the graph.
class OutsideCaptures {
 public:
  OutsideCaptures() noexcept;
  OutsideCaptures(const OutsideCaptures&) = delete;
  OutsideCaptures& operator=(const OutsideCaptures&) = delete;
  ~OutsideCaptures();

 private:
  int captures_;
};

class ExecutableState final : public Counted {
 public:
  explicit ExecutableState(const Ref<GraphState>& from)
      : device(from->device),
        native(device->graphs().instantiate(from->native, from->has_priorities)),
        graph(from),
        keep_alive(from->keep_alive) {}
  ExecutableState(DeviceState& owner, NativeExecutable executable) noexcept : device(&owner), native(executable) {}
  ~ExecutableState() override { device->graphs().destroy(native); }

  DeviceState* device;
  NativeExecutable native;
  /// CUDA knows nodes by their handles in this graph.
  Ref<GraphState> graph;
  KeepAlive keep_alive;
  std::unordered_map<NativeNode, KeepAlive> patched;
  /// What each kernel's node last accepted. Asking CUDA for a node's attributes takes longer than patching it.
  std::unordered_map<NativeNode, Shape> patched_shapes;
};

}  // namespace braid::detail
