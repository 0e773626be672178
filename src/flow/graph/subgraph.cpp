#include "flow/graph/subgraph.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/blame.hpp"
#include "base/names.hpp"
#include "device/capture_turn.hpp"
#include "device/toolkit.hpp"

namespace braid::detail {
namespace {

constexpr const char* nothing_on_the_stream = "put nothing on the stream that it was given";

/// A callable has done its work outside its capture and out of order, so calling it again would not help.
class StrayWork : public UsageError {
 public:
  using UsageError::UsageError;
};

/// The nodes that no other follows.
std::vector<std::uint32_t> leaves_of(const Part& part) {
  std::vector<bool> followed(part.steps.size());
  for (const std::vector<std::uint32_t>& after : part.after) {
    for (const std::uint32_t earlier : after) followed[earlier] = true;
  }
  std::vector<std::uint32_t> leaves;
  for (std::uint32_t node = 0; node < followed.size(); ++node) {
    if (!followed[node]) leaves.push_back(node);
  }
  return leaves;
}

}  // namespace

void Subgraph::make_loop(const int* stop, std::uint64_t max_iterations) { loop_ = LoopSpec{stop, max_iterations}; }

bool Subgraph::needs_rehearsal(const Batch& batch) const {
  return !executable_ && trouble_.empty() && std::ranges::any_of(part_.steps, [&](std::uint32_t step) {
    return batch[step].op.kind == OpKind::library_call;
  });
}

std::optional<Ref<ExecutableState>> Subgraph::capture_alone(std::size_t node, const Batch& batch) {
  const Step& step = batch[part_.steps[node]];
  if (step.op.kind != OpKind::library_call || !trouble_.empty()) return std::nullopt;
  try {
    if (capture(nodes_[node], step).nodes == 0) {
      uncapturable_ = callable_of(step.op);
      trouble_ = describe_step(step.op.origin.name, step.op.origin.where) + " " + nothing_on_the_stream;
      return Ref<ExecutableState>{};
    }
    Ref<ExecutableState> once = make_ref<ExecutableState>(nodes_[node].captured);
    nodes_[node].is_rehearsed = true;
    return once;
  } catch (const FaultError&) {
    throw;
  } catch (const Error& error) {
    trouble_ = error.what();
    return std::nullopt;
  }
}

Outcome Subgraph::update(const Batch& batch) {
  if (!trouble_.empty()) return Outcome::not_in_graph;
  try {
    return bring_up_to_date(batch);
  } catch (const FaultError&) {
    // The nodes' contents are now ahead of the executable's, and the host device goes on after a fault.
    executable_ = {};
    for (Node& node : nodes_) {
      node.contents.clear();
      node.model = 0;
    }
    throw;
  } catch (const StrayWork& error) {
    trouble_ = error.what();
    throw;
  } catch (const Error& error) {
    trouble_ = error.what();
    return Outcome::not_in_graph;
  }
}

KeepAlive Subgraph::in_use() const {
  // The next batch may replace any of this while the launch is still queued.
  KeepAlive all = executable_->keep_alive;
  for (const std::size_t node : captured_nodes_) all.add(nodes_[node].captured->keep_alive);
  return all;
}

NativeStream Subgraph::enter(NativeStream stream) {
  const auto has_workspace = [](const Node& node) { return !node.workspace.empty(); };
  const bool is_new = !executable_ || !is_launched_;
  const bool must_follow = is_new && latest_stream_ != stream && std::ranges::any_of(nodes_, has_workspace);
  NativeStream earlier = std::exchange(latest_stream_, stream);
  is_launched_ = true;
  return must_follow ? earlier : nullptr;
}

std::size_t Subgraph::launches() const noexcept {
  std::size_t count = nodes_.size() - captured_nodes_.size();
  for (const std::size_t node : captured_nodes_) count += nodes_[node].captured_launches;
  return count;
}

Outcome Subgraph::bring_up_to_date(const Batch& batch) {
  const std::uint64_t whole = batch.model_of_all();
  if (std::exchange(model_, whole) == whole && whole != 0 && executable_) {
    rebuilds_ = 0;
    return Outcome::replayed;
  }
  Outcome outcome = executable_ ? Outcome::replayed : Outcome::built;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const std::uint64_t model = batch.model_of(part_.steps[i]);
    if (std::exchange(nodes_[i].model, model) == model && model != 0) continue;
    const Step& step = batch[part_.steps[i]];
    if (!nodes_[i].contents.update(step) && !nodes_[i].is_single_use) continue;
    if (step.op.kind == OpKind::library_call && !std::exchange(nodes_[i].is_rehearsed, false)) {
      if (capture(nodes_[i], step).nodes == 0 && loop_ && !executable_) {
        uncapturable_ = callable_of(step.op);
        as_step(step.op.origin, [] {
          throw StrayWork{std::string{"the callable "} + nothing_on_the_stream +
                          ", so a loop on the device cannot repeat it; give the library that stream"};
        });
      }
    }
    if (nodes_[i].is_single_use) model_ = nodes_[i].model = 0;
    if (outcome == Outcome::built) continue;
    outcome = Outcome::patched;
    if (!patch(nodes_[i], step)) {
      outcome = Outcome::built;
      unpatchable_ = describe_step(step.op.origin.name, step.op.origin.where);
    }
  }
  rebuilds_ = outcome == Outcome::built && executable_ ? rebuilds_ + 1 : 0;
  if (outcome == Outcome::built) build(batch);
  return outcome;
}

bool Subgraph::patch(const Node& node, const Step& step) {
  GraphBackend& graphs = device_->graphs();
  if (is_one_capture()) return graphs.update(executable_->native, node.captured->native) == nullptr;
  if (!node.kernels.empty()) return graphs.patch_kernels(executable_->native, node.kernels, node.captured->native);
  // A kernel's operation is the node's as it is, and need not be copied.
  if (step.op.kind == OpKind::kernel) return graphs.patch(executable_->native, node.native, step.op, true);
  return graphs.patch(executable_->native, node.native, op_of(node, step), true);
}

CaptureContents Subgraph::capture(Node& node, const Step& step) {
  const ProfilerRange range{step.op.origin.name};
  if (!node.kernels.empty()) replaced_.emplace_back(node.captured.get());
  // While a blocking stream is captured, CUDA refuses work in the default stream, which would escape the capture. It
  // refuses other threads' too, so this test is made only where there can be none; and not in a library's first call,
  // which may start threads. A loop's whole body is tested each time, as it may copy a result only now and then.
  const StreamOptions options{.blocking = executable_ ? step.in_order && is_still_only_active_thread()
                                                      : !is_forced_ && is_only_active_thread()};
  NativeStream stream = device_->take_stream(options);
  CaptureContents contents;
  const std::exception_ptr error = failure_of([&] {
    const std::scoped_lock turn{capture_turn()};
    // In this mode an allocation or a wait in the callable fails, and other threads may do as they like.
    CaptureState capture{*device_, stream, CaptureMode::this_thread};
    node.workspace.issue(*device_, stream, step.op, replaced_);
    node.captured = capture.end();
    contents = device_->graphs().contents_of(node.captured->native);
    if (contents.copies_pageable_memory) throw CaptureError{"it copies pageable memory, which a graph would use later"};
    if (contents.allocates)
      throw CaptureError{"it allocates memory; give the library a workspace, as cublasSetWorkspace does"};
    node.captured_launches = contents.nodes;
    node.is_single_use = contents.nodes == 0 || contents.has_host_functions;
    if (executable_) return;
    // Not every graph can be a child, and this is the simplest way to find out.
    const GraphState trial{*device_, device_->graphs().create()};
    device_->graphs().add(trial.native, op_of(node, step));
  });
  device_->give_back(stream, options);
  if (!error) return contents;
  uncapturable_ = callable_of(step.op);
  try {
    std::rethrow_exception(error);
  } catch (const FaultError&) {
    throw;
  } catch (const std::exception& cause) {
    throw CaptureError{describe_step(step.op.origin.name, step.op.origin.where) +
                       " could not be captured: " + cause.what()};
  }
}

Op Subgraph::op_of(const Node& node, const Step& step) {
  if (step.op.kind == OpKind::library_call) return {.kind = OpKind::child, .handle = node.captured->native};
  Op op = step.op;
  if (op.kind == OpKind::copy) op.mover = step.copy.mover_in_graph;
  return op;
}

void Subgraph::build(const Batch& batch) {
  if (is_one_capture()) {
    captured_nodes_ = {0};
    executable_ = make_ref<ExecutableState>(nodes_[0].captured);
    is_launched_ = false;
    // Each later capture takes this one's place.
    executable_->graph = {};
    executable_->keep_alive = {};
    return;
  }
  try {
    build(batch, true);
  } catch (const FaultError&) {
    throw;
  } catch (const DeviceError&) {
    // Not every driver takes programmatic edges everywhere.
    build(batch, false);
  }
}

void Subgraph::build(const Batch& batch, bool early_starts) {
  GraphBackend& graphs = device_->graphs();
  const Ref<GraphState> graph = make_ref<GraphState>(*device_, graphs.create());
  LoopBody body{graph->native};
  if (loop_) {
    const Ref<Allocation> counter = make_ref<Allocation>(*device_, Space::device, sizeof(std::uint64_t));
    graph->keep_alive.allocations.push_back(counter);
    loop_->counter = static_cast<std::uint64_t*>(counter->data());
    const std::optional<LoopBody> added = graphs.add_loop(graph->native, *loop_);
    if (!added) throw UsageError{"this device has no while node, so the host runs the loop"};
    body = *added;
  }

  // Programmatic dependent launch gains only behind a single kernel, and no edge from a child graph allows it.
  const std::vector<std::uint32_t> leaves = leaves_of(part_);
  std::vector<bool> has_early_follower(nodes_.size());
  const auto may_be_early = [&](const std::vector<std::uint32_t>& after, bool can_start_early) {
    return early_starts && can_start_early && after.size() == 1;
  };
  const auto starts_early = [&](std::size_t node) { return batch[part_.steps[node]].op.launch.shape.early_start; };
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (may_be_early(part_.after[i], starts_early(i))) has_early_follower[part_.after[i][0]] = true;
  }
  if (may_be_early(leaves, body.last_starts_early)) has_early_follower[leaves[0]] = true;

  const auto connect = [&](const std::vector<std::uint32_t>& after, NativeNode to, bool can_start_early) {
    for (const std::uint32_t earlier : after) {
      const Node& from = nodes_[earlier];
      const bool is_kernel = !from.kernels.empty() || batch[part_.steps[earlier]].op.kind == OpKind::kernel;
      graphs.connect(body.graph, from.kernels.empty() ? from.native : from.kernels.back(), to,
                     is_kernel && may_be_early(after, can_start_early));
    }
  };
  captured_nodes_.clear();
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    Node& node = nodes_[i];
    if (node.captured) captured_nodes_.push_back(i);
    if (!node.kernels.empty()) replaced_.emplace_back(node.captured.get());
    node.kernels.clear();
    if (node.captured && has_early_follower[i] && shortcuts_.has(Shortcut::spliced_captures))
      node.kernels = graphs.add_kernels_of(body.graph, node.captured->native);
    node.native =
        node.kernels.empty() ? graphs.add(body.graph, op_of(node, batch[part_.steps[i]])) : node.kernels.front();
    if (!part_.urgent.empty()) graphs.set_priority(node.native, priority_ - (part_.urgent[i] ? 1 : 0));
    connect(part_.after[i], node.native, starts_early(i));
  }
  if (loop_) connect(leaves, body.last, body.last_starts_early);
  graph->has_priorities = !part_.urgent.empty();
  executable_ = make_ref<ExecutableState>(graph);
  is_launched_ = false;
}

}  // namespace braid::detail
