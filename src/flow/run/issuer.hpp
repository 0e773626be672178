#pragma once

#include <optional>
#include <unordered_map>

#include "flow/run/graph_counts.hpp"
#include "flow/run/prompt_downloads.hpp"
#include "flow/run/run_state.hpp"
#include "flow/workspace.hpp"
#include "transfer/stream_stager.hpp"

namespace braid::detail {

/// Puts a task's work in a stream: as a graph, or step by step.
class Issuer {
 public:
  /// All of these outlive it.
  Issuer(RunState& state, GraphChooser& chooser, GraphCounts& counts, LaunchCost& launch_cost, BodyCosts& body_costs)
      : state_(state),
        chooser_(chooser),
        counts_(counts),
        launch_cost_(launch_cost),
        body_costs_(body_costs),
        stager_(state.device) {}

  /// A step that fails is noted. What it throws is a failure of the device.
  void issue(const Task& task, NativeStream stream);

  PromptDownloads& prompt_downloads() noexcept { return prompt_downloads_; }

  /// Lets go of pinned memory and workspace, each block once its work has ended.
  void release_memory() noexcept;

 private:
  void issue_step(Submission& submission, std::uint32_t index, NativeStream stream);
  void wait_for_legacy_stream(NativeStream stream, std::uint64_t submission);
  void issue_on_device(const Step& step, NativeStream stream);
  void issue_host_work(Submission& submission, const Step& step, NativeStream stream);
  void issue_loop(Submission& submission, const Loop& loop, NativeStream stream);
  void loop_on_host(const Loop& loop, NativeStream stream);
  void enter(Subgraph& subgraph, NativeStream stream);
  bool launch(Submission& submission, Subgraph* subgraph, const Batch& batch, NativeStream stream);
  void rehearse(Submission& submission, Subgraph& subgraph, NativeStream stream);
  bool run_captured(Subgraph& subgraph, std::size_t node, const Batch& batch, NativeStream stream);
  void note(Submission& submission, Subgraph* subgraph, Outcome outcome);

  RunState& state_;
  GraphChooser& chooser_;
  GraphCounts& counts_;
  LaunchCost& launch_cost_;
  BodyCosts& body_costs_;
  StreamStager stager_;
  PromptDownloads prompt_downloads_{state_.device, state_.settings};
  /// By stream, the latest submission for which it has waited for an event that follows the legacy stream.
  std::unordered_map<NativeStream, std::uint64_t> waited_for_legacy_stream_;
  /// For callables outside graphs.
  std::unordered_map<NativeStream, Workspace> workspaces_;
};

}  // namespace braid::detail
