#include "flow/graph/piece.hpp"

#include <cstring>
#include <utility>

#include "device/blame.hpp"
#include "device/capture_turn.hpp"
#include "device/names.hpp"
#include "device/region.hpp"
#include "device/toolkit.hpp"
#include "flow/graph/signature.hpp"

namespace braid::detail {
namespace {

/// As for a functor's kernel, starting early costs something in every block.
constexpr std::size_t most_bytes_for_early_start = std::size_t{256} << 10U;

/// Writes over stored bytes, and notices whether any changed.
class Overwriter {
 public:
  explicit Overwriter(std::vector<std::byte>& stored) : stored_(&stored) {}

  [[gnu::always_inline]] void bytes(const void* data, std::size_t size) {
    if (at_ + size > stored_->size()) {
      stored_->resize(at_ + size);
      changed = true;
    }
    std::byte* to = stored_->data() + std::exchange(at_, at_ + size);
    if (!changed && std::memcmp(to, data, size) == 0) return;
    std::memcpy(to, data, size);
    changed = true;
  }

  template <class... T>
  void values(const T&... each) {
    (bytes(static_cast<const void*>(&each), sizeof each), ...);  // NOLINT(bugprone-sizeof-expression)
  }

  bool changed = false;

 private:
  std::vector<std::byte>* stored_;
  std::size_t at_ = 0;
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

void GraphPiece::make_loop(const int* stop, std::uint64_t max_iterations) { loop_ = LoopSpec{stop, max_iterations}; }

Outcome GraphPiece::launch(NativeStream stream, const Batch& batch) {
  if (!trouble_.empty()) return Outcome::not_in_graph;
  Outcome outcome = Outcome::not_in_graph;
  try {
    outcome = bring_up_to_date(batch);
  } catch (const FaultError&) {
    // The nodes' contents are now ahead of the executable's, and the host device goes on after a fault.
    executable_ = {};
    for (Node& node : nodes_) {
      node.contents.clear();
      node.model = 0;
    }
    throw;
  } catch (const Error& error) {
    trouble_ = error.what();
    return Outcome::not_in_graph;
  }

  const ProfilerRange range{loop_ ? "repeat_until" : "graph"};
  const bool timed = outcome != Outcome::built && std::exchange(timing_, false);
  if (timed) {
    began_ = make_ref<Snapshot>(*device_, stream, true);
    const auto start = std::chrono::steady_clock::now();
    device_->graphs().launch(executable_->native, stream);
    host_time_ = std::chrono::steady_clock::now() - start;
    ended_ = make_ref<Snapshot>(*device_, stream, true);
  } else {
    device_->graphs().launch(executable_->native, stream);
  }

  // The next batch may replace any of this while the launch is still queued.
  Belongings in_use = executable_->belongings;
  for (const std::size_t node : captured_nodes_) in_use.add(nodes_[node].captured->belongings);
  device_->keeper().keep_for(stream, std::move(in_use));
  return outcome;
}

std::optional<double> GraphPiece::take_time_us() {
  if (!ended_ || !device_->backend().query(ended_->event())) return std::nullopt;
  return device_->backend().elapsed_us(std::exchange(began_, {})->event(), std::exchange(ended_, {})->event());
}

Outcome GraphPiece::bring_up_to_date(const Batch& batch) {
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
    if (!note_contents(nodes_[i], batch, step)) continue;
    if (step.kind == StepKind::on_stream) capture(nodes_[i], step);
    if (outcome == Outcome::built) continue;
    outcome = Outcome::patched;
    if (!patch(nodes_[i], batch, step)) {
      outcome = Outcome::built;
      unpatchable_ = describe_step(step.origin.name, step.origin.where);
    }
  }
  rebuilds_ = outcome == Outcome::built && executable_ ? rebuilds_ + 1 : 0;
  if (outcome == Outcome::built) build(batch);
  return outcome;
}

bool GraphPiece::patch(const Node& node, const Batch& batch, const Step& step) {
  GraphBackend& graphs = device_->graphs();
  return node.kernels.empty() ? graphs.patch(executable_->native, node.native, spec_of(node, batch, step))
                              : graphs.patch_kernels(executable_->native, node.kernels, node.captured->native);
}

/// Returns whether the node is stale. Padding can only make an unchanged value look changed.
bool GraphPiece::note_contents(Node& node, const Batch& batch, const Step& step) {
  Overwriter contents{node.contents};
  const Arguments& arguments = step.launch.arguments;
  const Shape& shape = step.launch.shape;
  std::size_t first_argument = 0;
  if (step.kind == StepKind::launch) {
    contents.values(shape.grid, shape.block, shape.shared_bytes);
  } else if (step.kind == StepKind::on_stream) {
    contents.changed = !step.capturing.keyed;
    contents.values(step.capturing.keyed, step.capturing.key);
    first_argument = 1;
  } else if (step.kind == StepKind::fill) {
    contents.values(arguments.types[0].size);
  }
  if (step.kind != StepKind::launch) {
    for (const Declared& access : batch.accesses(step)) {
      const Region& region = access.region;
      contents.values(region.data, region.row_bytes, region.rows, region.pitch, region.slices, region.slice_pitch);
    }
  }
  for (std::size_t i = first_argument; i < arguments.count; ++i) {
    const ValueType& type = arguments.types[i];
    // A type with a copy constructor is more than its bytes, and an empty one has only padding.
    if (type.copy != nullptr) contents.changed = true;
    // With the size a constant, the usual cases need no call.
    if (type.size == sizeof(void*)) {
      contents.bytes(arguments.values[i], sizeof(void*));
    } else if (type.size == sizeof(int)) {
      contents.bytes(arguments.values[i], sizeof(int));
    } else if (!type.empty) {
      contents.bytes(arguments.values[i], type.size);
    }
  }
  return contents.changed;
}

void GraphPiece::capture(Node& node, const Step& step) {
  const ProfilerRange range{step.origin.name};
  if (!node.kernels.empty()) replaced_.push_back(node.captured);
  NativeStream stream = device_->take_stream();
  const std::exception_ptr error = failure_of([&] {
    const std::scoped_lock turn{capture_turn()};
    // In this mode an allocation or a wait in the callable fails, and other threads may do as they like.
    CaptureState capture{*device_, stream, CaptureMode::this_thread};
    device_->backend().library_call(stream, {CallKind::on_stream, step.invoke, step.launch.arguments});
    node.captured = capture.end();
    // A graph that allocates cannot be a child, and this is the simplest way to find out.
    const GraphState trial{*device_, device_->graphs().create()};
    if (!executable_) device_->graphs().add(trial.native, {.kind = NodeKind::child, .child = node.captured->native});
  });
  device_->give_back(stream);
  if (!error) return;
  uncapturable_ = step.invoke;
  try {
    std::rethrow_exception(error);
  } catch (const FaultError&) {
    throw;
  } catch (const std::exception& cause) {
    throw CaptureError{describe_step(step.origin.name, step.origin.where) + " could not be captured: " + cause.what()};
  }
}

NodeSpec GraphPiece::spec_of(const Node& node, const Batch& batch, const Step& step) {
  const auto accesses = batch.accesses(step);
  switch (step.kind) {
    case StepKind::launch:
      return {.kind = NodeKind::kernel, .origin = step.origin, .launch = step.launch, .same_attributes = true};
    case StepKind::copy:
      // Between a graph's kernels, a copy engine takes some 5 µs longer over a short copy.
      return {.kind = NodeKind::copy,
              .from = accesses[0].region,
              .to = accesses[1].region,
              .by_kernel = step.by_kernel || (step.stage == Stage::compute ? !is_one_row(accesses[0].region)
                                                                           : !is_long_copy(batch, step)),
              .is_early_copy = node.is_early_copy};
    case StepKind::fill:
      return {.kind = NodeKind::fill, .launch = step.launch, .to = accesses[0].region};
    default:
      return {.kind = NodeKind::child, .child = node.captured->native};
  }
}

void GraphPiece::build(const Batch& batch) {
  try {
    build(batch, true);
  } catch (const FaultError&) {
    throw;
  } catch (const DeviceError&) {
    // Not every driver takes programmatic edges everywhere.
    build(batch, false);
  }
}

void GraphPiece::build(const Batch& batch, bool early_starts) {
  GraphBackend& graphs = device_->graphs();
  const Ref<GraphState> graph = make_ref<GraphState>(*device_, graphs.create());
  LoopBody body{graph->native};
  if (loop_) {
    const Ref<Allocation> counter = make_ref<Allocation>(*device_, Space::device, sizeof(std::uint64_t));
    graph->belongings.allocations.push_back(counter);
    loop_->counter = static_cast<std::uint64_t*>(counter->data());
    const std::optional<LoopBody> added = graphs.add_loop(graph->native, *loop_);
    if (!added) throw UsageError{"this device has no while node, so the host runs the loop"};
    body = *added;
  }

  // Starting early gains only behind a single kernel, and no edge from a child graph allows it.
  const std::vector<std::uint32_t> leaves = leaves_of(part_);
  std::vector<bool> has_early_follower(nodes_.size());
  const auto may_be_early = [&](const std::vector<std::uint32_t>& after, bool can_start_early) {
    return early_starts && can_start_early && after.size() == 1;
  };
  const auto starts_early = [&](std::size_t node) {
    return nodes_[node].is_early_copy || batch[part_.steps[node]].launch.shape.early_start;
  };
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const Step& step = batch[part_.steps[i]];
    nodes_[i].is_early_copy = early_starts && step.kind == StepKind::copy &&
                              is_one_row(batch.accesses(step)[0].region) &&
                              size_bytes(batch.accesses(step)[0].region) <= most_bytes_for_early_start &&
                              graphs.can_start_early(spec_of(nodes_[i], batch, step));
    if (may_be_early(part_.after[i], starts_early(i))) has_early_follower[part_.after[i][0]] = true;
  }
  if (may_be_early(leaves, body.last_starts_early)) has_early_follower[leaves[0]] = true;

  const auto connect = [&](const std::vector<std::uint32_t>& after, NativeNode to, bool can_start_early) {
    for (const std::uint32_t earlier : after) {
      const Node& from = nodes_[earlier];
      const bool is_kernel =
          !from.kernels.empty() || from.is_early_copy || batch[part_.steps[earlier]].kind == StepKind::launch;
      graphs.connect(body.graph, from.kernels.empty() ? from.native : from.kernels.back(), to,
                     is_kernel && may_be_early(after, can_start_early));
    }
  };
  captured_nodes_.clear();
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    Node& node = nodes_[i];
    if (node.captured) captured_nodes_.push_back(i);
    if (!node.kernels.empty()) replaced_.push_back(node.captured);
    node.kernels.clear();
    if (node.captured && has_early_follower[i]) node.kernels = graphs.add_kernels_of(body.graph, node.captured->native);
    node.native = node.kernels.empty() ? graphs.add(body.graph, spec_of(node, batch, batch[part_.steps[i]]))
                                       : node.kernels.front();
    connect(part_.after[i], node.native, starts_early(i));
  }
  if (loop_) connect(leaves, body.last, body.last_starts_early);
  executable_ = make_ref<ExecutableState>(graph);
}

}  // namespace braid::detail
