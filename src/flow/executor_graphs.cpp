#include <algorithm>
#include <utility>

#include "device/blame.hpp"
#include "device/region.hpp"
#include "flow/executor.hpp"
#include "flow/perform.hpp"

namespace braid::detail {

GraphStats Executor::stats() {
  const std::scoped_lock lock{mutex_};
  if (graphs_) return graphs_->stats();
  GraphStats stats;
  stats.on_streams = batches_without_graphs_;
  stats.why_on_streams = "the flow's mode uses no graphs";
  return stats;
}

void Executor::expect_model(Submission& open) const {
  if (graphs_ && graphs_->model()) open.batch.expect(graphs_->model());
}

void Executor::choose_graphs(Submission& submission) {
  if (submission.batch.empty() || submission.is_own) return;
  if (!graphs_ && settings_.graphs_for_loops && (settings_.graphs_for_batches || submission.batch.loop_count() != 0)) {
    graphs_ = std::make_unique<GraphCache>(*device_, settings_);
  }
  if (!graphs_) {
    ++batches_without_graphs_;
    return;
  }
  if (settings_.graphs_for_batches)
    unless_stopped([&] { graphs_->choose(submission.batch, submission.fixed, planner_, submission.outline); });
  submission.outcome = Outcome::not_in_graph;
  submission.graphs_left = submission.batch.loop_count();
  for (const Outline::Item& item : submission.outline.items) submission.graphs_left += item.piece ? 1 : 0;
  if (submission.graphs_left == 0) graphs_->count(Outcome::not_in_graph);
}

/// Launches a piece, or else says that its steps must be issued one by one.
bool Executor::launch_piece(Submission& submission, GraphPiece* piece, const Batch& batch, NativeStream stream) {
  Outcome outcome = Outcome::not_in_graph;
  if (piece != nullptr) {
    outcome = piece->launch(stream, batch);
    for (const Ref<GraphState>& graph : piece->take_replaced())
      in_flight_.back()->outline.kept.emplace_back(graph.get());
    graphs_->note(*piece, outcome);
  }
  submission.outcome = std::max(submission.outcome, outcome);
  if (graphs_ && --submission.graphs_left == 0) graphs_->count(submission.outcome);
  return outcome != Outcome::not_in_graph;
}

void Executor::issue(const Task& task, NativeStream stream) {
  Submission& submission = *task.submission;
  GraphPiece* piece = task.piece();
  if (piece == nullptr) return issue(submission, task.index(), stream);
  // After a failure only some of the steps may be due to run.
  if (launch_piece(submission, failures_.any() ? nullptr : piece, submission.batch, stream)) return;
  for (const std::uint32_t index : piece->steps()) issue(submission, index, stream);
}

void Executor::issue(Submission& submission, std::uint32_t index, NativeStream stream) {
  const Step& step = submission.batch[index];
  if (failures_.skips({submission.number, index}, submission.batch)) {
    if (step.kind == StepKind::loop) launch_piece(submission, nullptr, submission.batch, stream);
    return;
  }
  std::exception_ptr error = failure_of([&] {
    if (step.kind != StepKind::loop) return perform_in_stream(device_->backend(), stream, submission.batch, step);
    const auto& loop = argument_of<Loop>(step);
    const Ref<GraphPiece> piece = graphs_ ? graphs_->piece_for(loop) : Ref<GraphPiece>{};
    if (piece) submission.outline.kept.emplace_back(piece.get());
    if (!launch_piece(submission, piece.get(), loop.body->batch, stream)) loop_on_host(loop, stream);
  });
  if (error) fail(submission, index, std::move(error));
}

void Executor::loop_on_host(const Loop& loop, NativeStream stream) {
  Backend& backend = device_->backend();
  const Batch& body = loop.body->batch;
  for (std::uint64_t iteration = 0; iteration < loop.max_iterations; ++iteration) {
    int stop = 0;
    backend.copy(stream, region_of(Span{loop.stop, 1}), region_of(Span{&stop, 1}));
    backend.synchronize(stream);
    if (stop != 0) return;
    for (std::size_t index = 0; index < body.size(); ++index) {
      try {
        perform_in_stream(backend, stream, body, body[index]);
      } catch (const FaultError&) {
        throw;
      } catch (Error& error) {
        Blame::step(error, body[index].origin.name, body[index].origin.where);
        throw;
      }
    }
  }
}

}  // namespace braid::detail
