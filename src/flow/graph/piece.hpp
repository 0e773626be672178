#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "device/graph_state.hpp"
#include "flow/batch.hpp"
#include "flow/graph/partition.hpp"

namespace braid::detail {

/// How some steps ran; a batch counts as the greatest of its pieces.
enum class Outcome : std::uint8_t { not_in_graph, replayed, patched, built };

/// One graph of a batch's shape. It remembers what each node holds, and is brought up to date with
/// the batch in hand just before every launch. The executor's lock guards it.
class GraphPiece final : public Counted {
 public:
  GraphPiece(DeviceState& device, Part part) : device_(&device), part_(std::move(part)), nodes_(part_.steps.size()) {}

  /// Makes it a while node's body. Only before the first launch.
  void make_loop(const int* stop, std::uint64_t max_iterations);

  /// Issues nothing if it returns `not_in_graph`, and then always will; `trouble` says why.
  Outcome launch(NativeStream stream, const Batch& batch);

  /// Captures that it no longer holds, though launches so far may run their kernels. A library may have tied its
  /// resources to them.
  std::vector<Ref<GraphState>> take_replaced() noexcept { return std::exchange(replaced_, {}); }

  [[nodiscard]] const Part& part() const noexcept { return part_; }
  [[nodiscard]] const std::vector<std::uint32_t>& steps() const noexcept { return part_.steps; }
  [[nodiscard]] const std::string& trouble() const noexcept { return trouble_; }
  /// The callable whose capture failed, if that was the trouble.
  [[nodiscard]] Invoke uncapturable() const noexcept { return uncapturable_; }
  /// Builds in a row for changes that could not be patched, and the step of the latest.
  [[nodiscard]] unsigned rebuilds() const noexcept { return rebuilds_; }
  [[nodiscard]] const std::string& unpatchable() const noexcept { return unpatchable_; }

  /// Times the next launch that builds nothing; `take_time_us` gives the result once it has ended.
  void time_a_launch() noexcept { timing_ = true; }
  [[nodiscard]] bool is_to_be_timed() const noexcept { return timing_; }
  std::optional<double> take_time_us();
  /// How long the host took over the latest launch that was timed.
  [[nodiscard]] double host_time_us() const noexcept { return host_time_.count(); }

 private:
  struct Node {
    NativeNode native = nullptr;
    /// All of the step that the node depends on.
    std::vector<std::byte> contents;
    /// The model whose step that is, or 0.
    std::uint64_t model = 0;
    /// A capturable step's latest capture.
    Ref<GraphState> captured;
    /// Its kernels, if they are nodes of the piece's own graph; `native` is then the first.
    std::vector<NativeNode> kernels;
    /// Set when the graph is built, since a patch keeps the edges.
    bool is_early_copy = false;
  };

  Outcome bring_up_to_date(const Batch& batch);
  bool note_contents(Node& node, const Batch& batch, const Step& step);
  void capture(Node& node, const Step& step);
  bool patch(const Node& node, const Batch& batch, const Step& step);
  void build(const Batch& batch);
  void build(const Batch& batch, bool early_starts);
  static NodeSpec spec_of(const Node& node, const Batch& batch, const Step& step);

  DeviceState* device_;
  Part part_;
  std::vector<Node> nodes_;
  /// A graph may have thousands of nodes, and these two spare a launch from visiting them all: those with captures,
  /// and the model whose steps they all hold, or 0.
  std::vector<std::size_t> captured_nodes_;
  std::uint64_t model_ = 0;
  std::optional<LoopSpec> loop_;
  Ref<ExecutableState> executable_;
  std::vector<Ref<GraphState>> replaced_;

  std::string trouble_;
  Invoke uncapturable_ = nullptr;
  unsigned rebuilds_ = 0;
  std::string unpatchable_;

  bool timing_ = false;
  std::chrono::duration<double, std::micro> host_time_{};
  Ref<Snapshot> began_;
  Ref<Snapshot> ended_;
};

}  // namespace braid::detail
