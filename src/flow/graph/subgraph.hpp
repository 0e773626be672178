#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "device/graph_state.hpp"
#include "flow/batch.hpp"
#include "flow/graph/launch_timer.hpp"
#include "flow/graph/partition.hpp"
#include "flow/identity.hpp"
#include "flow/workspace.hpp"

namespace braid::detail {

/// How some steps ran; a batch counts as the greatest of its subgraphs.
enum class Outcome : std::uint8_t { not_in_graph, replayed, patched, built };

/// One graph of a batch's topology. It remembers what each node holds, and is brought up to date with
/// the batch in hand just before every launch. The executor's lock guards it.
class Subgraph final : public Counted {
 public:
  /// `is_forced`: it is built at its callables' first calls, whatever those do. `priority` is the flow's.
  Subgraph(DeviceState& device, Part part, bool is_forced, Shortcuts shortcuts, int priority)
      : device_(&device),
        part_(std::move(part)),
        is_forced_(is_forced),
        shortcuts_(shortcuts),
        priority_(priority),
        nodes_(part_.steps.size()) {}

  /// Makes it a while node's body. Only before the first launch.
  void make_loop(const int* stop, std::uint64_t max_iterations);

  /// Builds or patches it for the batch. If it returns `not_in_graph` it always will, and `trouble` says why.
  Outcome update(const Batch& batch);
  /// After any other outcome: what to launch, and what must last until that launch has ended.
  [[nodiscard]] NativeExecutable executable() const noexcept { return executable_->native; }
  [[nodiscard]] KeepAlive in_use() const;
  /// Comes before each launch or rehearsal, and gives the stream that it must follow, if any. CUDA orders the launches
  /// of one executable, but a new one shares its callables' workspaces with the old.
  [[nodiscard]] NativeStream enter(NativeStream stream);
  LaunchTimer& timer() noexcept { return timer_; }

  /// A callable's first capture shows whether it puts its work on the given stream. So in place of its first launch, a
  /// subgraph with callables has its steps run one by one, and is then updated.
  [[nodiscard]] bool needs_rehearsal(const Batch& batch) const;
  /// In a rehearsal, calls a node's callable and gives what to launch in its place: null if it did its work elsewhere.
  /// Nothing if the step is no callable or could not be captured, and so has still to be issued.
  std::optional<Ref<ExecutableState>> capture_alone(std::size_t node, const Batch& batch);
  /// From now on its steps are issued one by one.
  void give_up(std::string trouble) noexcept { trouble_ = std::move(trouble); }

  /// Captures and workspace that it no longer holds, though launches so far may use them. A library may have tied its
  /// resources to a capture.
  std::vector<Ref<Counted>> take_replaced() noexcept { return std::exchange(replaced_, {}); }

  [[nodiscard]] bool is_loop() const noexcept { return loop_.has_value(); }
  [[nodiscard]] const Part& part() const noexcept { return part_; }
  [[nodiscard]] const std::vector<std::uint32_t>& steps() const noexcept { return part_.steps; }
  /// The launches that it stands for: a callable counts as the nodes of its latest capture, and as one before that.
  [[nodiscard]] std::size_t launches() const noexcept;
  [[nodiscard]] bool is_built() const noexcept { return static_cast<bool>(executable_); }
  /// Once it is built.
  [[nodiscard]] bool has_captures() const noexcept { return !captured_nodes_.empty(); }
  [[nodiscard]] const std::string& trouble() const noexcept { return trouble_; }
  /// The `callable_of` the step whose capture failed, if that was the trouble; else 0.
  [[nodiscard]] std::uintptr_t uncapturable() const noexcept { return uncapturable_; }
  /// Builds in a row for changes that could not be patched, and the step of the latest.
  [[nodiscard]] unsigned rebuilds() const noexcept { return rebuilds_; }
  [[nodiscard]] const std::string& unpatchable() const noexcept { return unpatchable_; }

 private:
  struct Node {
    NativeNode native = nullptr;
    NodeContents contents;
    /// The model whose step that is, or 0.
    std::uint64_t model = 0;
    /// A capturable step's latest capture.
    Ref<GraphState> captured;
    std::size_t captured_launches = 0;
    Workspace workspace;
    /// Whether that is good for one launch only, and whether it is of the batch in hand.
    bool is_single_use = false;
    bool is_rehearsed = false;
    /// Its kernels, if they are nodes of the subgraph's own graph; `native` is then the first.
    std::vector<NativeNode> kernels;
  };

  /// Its executable is then the capture's own, which CUDA updates and launches sooner than a child graph.
  [[nodiscard]] bool is_one_capture() const noexcept { return nodes_.size() == 1 && nodes_[0].captured && !loop_; }
  Outcome bring_up_to_date(const Batch& batch);
  CaptureContents capture(Node& node, const Step& step);
  bool patch(const Node& node, const Step& step);
  void build(const Batch& batch);
  void build(const Batch& batch, bool early_starts);
  static Op op_of(const Node& node, const Step& step);

  DeviceState* device_;
  Part part_;
  bool is_forced_;
  Shortcuts shortcuts_;
  int priority_;
  std::vector<Node> nodes_;
  /// A graph may have thousands of nodes, and these two spare a launch from visiting them all: those with captures,
  /// and the model whose steps they all hold, or 0.
  std::vector<std::size_t> captured_nodes_;
  std::uint64_t model_ = 0;
  std::optional<LoopSpec> loop_;
  Ref<ExecutableState> executable_;
  std::vector<Ref<Counted>> replaced_;
  /// That of the latest launch or rehearsal, and whether the executable has had a launch.
  NativeStream latest_stream_ = nullptr;
  bool is_launched_ = false;

  std::string trouble_;
  std::uintptr_t uncapturable_ = 0;
  unsigned rebuilds_ = 0;
  std::string unpatchable_;

  LaunchTimer timer_;
};

}  // namespace braid::detail
