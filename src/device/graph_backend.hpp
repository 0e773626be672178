// The graph half of the seam between braid and a device.
#pragma once

#include <braid/graph.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "device/op.hpp"
#include "order/captures.hpp"

namespace braid::detail {

struct LoopSpec {
  const int* stop = nullptr;
  std::uint64_t max_iterations = 0;
  /// Device memory for the count.
  std::uint64_t* counter = nullptr;
};

/// The graph inside a while node, and its node that every other must precede.
struct LoopBody {
  NativeGraph graph = nullptr;
  NativeNode last = nullptr;
  bool last_starts_early = false;
};

/// What a captured graph holds, as far as that decides whether launching it equals making the calls.
struct CaptureContents {
  /// Those of child graphs too.
  std::size_t nodes = 0;
  bool allocates = false;
  /// The calls would have used that memory at once.
  bool copies_pageable_memory = false;
  /// Their data may be good for one run only.
  bool has_host_functions = false;
};

/// The message for either device, with the alternative.
CaptureError capture_error(order::Violation violation);

/// Why an update is refused, for either device.
inline constexpr const char* topology_changed = "the nodes or edges differ";
inline constexpr const char* node_kind_changed = "a node is of another kind";
inline constexpr const char* parameters_changed = "a copy or memset changed in a way that CUDA cannot update";

/// Each call means what its CUDA namesake means, and throws a `braid::Error`. A graph or an
/// executable serves one thread at a time.
class GraphBackend {
 public:
  GraphBackend() = default;
  GraphBackend(const GraphBackend&) = delete;
  GraphBackend& operator=(const GraphBackend&) = delete;
  virtual ~GraphBackend() = default;

  virtual void begin_capture(NativeStream stream, CaptureMode mode) = 0;
  virtual NativeGraph end_capture(NativeStream stream) = 0;
  /// A number for the stream's capture; an invalidated one may have 0.
  virtual std::optional<std::uint64_t> capture_of(NativeStream stream) = 0;
  /// Whether a blocking stream is being captured, so that touching the legacy stream would invalidate it.
  virtual bool bars_legacy_stream() = 0;

  virtual NativeGraph create() = 0;
  virtual void destroy(NativeGraph graph) noexcept = 0;
  virtual NativeNode add(NativeGraph graph, const Op& op) = 0;
  /// The edge is new, and closes no cycle. With `early`, both are kernels and the edge is programmatic.
  virtual void connect(NativeGraph graph, NativeNode from, NativeNode to, bool early) = 0;
  /// As for a stream, and clamped likewise. Only a kernel's node has one.
  virtual void set_priority(NativeNode /*node*/, int /*priority*/) {}
  /// If `child` is only a few plain kernels in a chain, adds their likes and returns them in order; else nothing. An
  /// edge from a kernel may be early, unlike one from a child graph. `child` must outlive the launches.
  virtual std::vector<NativeNode> add_kernels_of(NativeGraph /*graph*/, NativeGraph /*child*/) { return {}; }
  /// Patches such nodes from another such graph. After false, the executable is of no more use.
  virtual bool patch_kernels(NativeExecutable /*executable*/, const std::vector<NativeNode>& /*nodes*/,
                             NativeGraph /*child*/) {
    return false;
  }
  /// Nothing if the device has no while node.
  virtual std::optional<LoopBody> add_loop(NativeGraph graph, const LoopSpec& loop) = 0;

  virtual std::vector<NativeNode> nodes(NativeGraph graph) = 0;
  virtual std::vector<NativeNode> followers(NativeNode node) = 0;
  /// Only for a device that runs `on_stream` steps.
  virtual CaptureContents contents_of(NativeGraph /*captured*/) { return {}; }
  /// Its kind, and a kernel's name.
  virtual std::pair<OpKind, std::string> describe(NativeNode node) = 0;

  virtual NativeExecutable instantiate(NativeGraph graph, bool uses_node_priorities) = 0;
  virtual void destroy(NativeExecutable executable) noexcept = 0;
  /// Does what the first launch would do besides its work. With driver 580 on Hopper, an executable that is patched
  /// before either takes 0.2 to 0.3 µs more for each patched kernel, in every later launch.
  virtual void upload(NativeExecutable executable, NativeStream stream) = 0;
  virtual void launch(NativeExecutable executable, NativeStream stream) = 0;
  /// False, with nothing changed, if the node cannot take that change. `has_same_attributes`: a kernel's node is known
  /// to have its cluster size, and to be as cooperative and as early.
  virtual bool patch(NativeExecutable executable, NativeNode node, const Op& op, bool has_same_attributes) = 0;
  /// Why it was refused, or null.
  virtual const char* update(NativeExecutable executable, NativeGraph graph) = 0;
};

}  // namespace braid::detail
