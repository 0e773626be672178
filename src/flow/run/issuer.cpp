#include "flow/run/issuer.hpp"

#include "base/blame.hpp"
#include "device/host_function.hpp"
#include "device/toolkit.hpp"
#include "flow/run/announced_step.hpp"
#include "memory/region.hpp"

namespace braid::detail {
namespace {

/// A callable may make any upload.
bool may_be_read_at_the_call(const Step& step) {
  if (step.op.kind == OpKind::library_call) return true;
  return step.copy.crossing == Crossing::upload && step.op.mover == Mover::driver && !step.copy.is_prestaged &&
         !step.is_internal && size_bytes(source_of(step.op)) <= max_bytes_read_at_the_call;
}

}  // namespace

void Issuer::issue(const Task& task, NativeStream stream) {
  Submission& submission = *task.submission;
  Subgraph* subgraph = task.subgraph();
  if (subgraph == nullptr) return issue_step(submission, task.index(), stream);
  if (subgraph->needs_rehearsal(task.batch())) return rehearse(submission, *subgraph, stream);
  // After a failure only some of the steps may be due to run.
  if (state_.failures.any()) {
    note(submission, subgraph, Outcome::not_in_graph);
  } else if (launch(submission, subgraph, task.batch(), stream)) {
    return;
  }
  for (const std::uint32_t index : subgraph->steps()) issue_step(submission, index, stream);
}

void Issuer::release_memory() noexcept {
  stager_.clear();
  if (state_.in_flight.empty()) workspaces_.clear();
}

void Issuer::issue_step(Submission& submission, std::uint32_t index, NativeStream stream) {
  const Step& step = (*submission.batch)[index];
  const Op& op = step.op;
  if (state_.failures.skips({submission.number, index}, *submission.batch)) {
    if (op.kind == OpKind::loop) note(submission, nullptr, Outcome::not_in_graph);
    return;
  }
  std::exception_ptr error = failure_of([&] {
    if (is_own_host_work(step)) return issue_host_work(submission, step, stream);
    if (op.kind == OpKind::library_call || op.kind == OpKind::loop) state_.lanes.note_library_call();
    if (op.kind == OpKind::loop) return issue_loop(submission, argument_of<Loop>(op), stream);
    if (state_.settings.follow_default_stream && may_be_read_at_the_call(step))
      wait_for_legacy_stream(stream, submission.number);
    issue_on_device(step, stream);
  });
  if (error) state_.handler.fail(submission, index, std::move(error));
}

void Issuer::wait_for_legacy_stream(NativeStream stream, std::uint64_t submission) {
  std::uint64_t& latest = waited_for_legacy_stream_[stream];
  if (latest == submission) return;
  state_.device.backend().wait(stream, state_.device.snapshot_of_legacy_stream()->event());
  latest = submission;
}

void Issuer::issue_on_device(const Step& step, NativeStream stream) {
  const Op& op = step.op;
  std::optional<AnnouncedStep> announced;
  if (state_.settings.step_listener != nullptr) announced.emplace(state_.settings.step_listener, step);
  const ProfilerRange range{op.origin.name};
  if (op.kind == OpKind::library_call) {
    return body_costs_.observe(
        step, [&] { workspaces_[stream].issue(state_.device, stream, op, state_.in_flight.newest().kept); });
  }
  const auto put_in_stream = [&] { detail::issue(state_.device.backend(), stream, op); };
  op.kind == OpKind::kernel ? launch_cost_.observe(put_in_stream) : put_in_stream();
}

void Issuer::issue_host_work(Submission& submission, const Step& step, NativeStream stream) {
  const Op& op = step.op;
  const ProfilerRange range{op.origin.name};
  if (PromptDownloads::is_delivery(step)) return prompt_downloads_.deliver(stream, op, submission.kept);
  if (op.mover == Mover::staging) {
    const auto& copy = argument_of<StagedCopy>(op);
    return stager_.issue(stream, copy.direction, copy.host.memory, copy.device, submission.kept);
  }
  const Ref<HostFunction> function = make_ref<HostFunction>([&op] { run_here(op); }, op.origin.where);
  submission.kept.emplace_back(function.get());
  state_.device.backend().call(stream, *function);
}

void Issuer::issue_loop(Submission& submission, const Loop& loop, NativeStream stream) {
  Reasons reasons;
  const Ref<Subgraph> subgraph = chooser_.subgraph_for(loop, reasons);
  counts_.note(reasons);
  if (subgraph) submission.kept.emplace_back(subgraph.get());
  if (!launch(submission, subgraph.get(), loop.body->batch, stream)) loop_on_host(loop, stream);
}

void Issuer::loop_on_host(const Loop& loop, NativeStream stream) {
  Backend& backend = state_.device.backend();
  const Batch& body = loop.body->batch;
  for (std::uint64_t iteration = 0; iteration < loop.max_iterations; ++iteration) {
    int stop = 0;
    backend.copy(stream, region_of(Span{loop.stop, 1}), region_of(Span{&stop, 1}));
    backend.synchronize(stream);
    if (stop != 0) return;
    for (std::size_t index = 0; index < body.size(); ++index) {
      const Op& op = body[index].op;
      try {
        issue_on_device(body[index], stream);
      } catch (const FaultError&) {
        throw;
      } catch (Error& error) {
        Blame::step(error, op.origin.name, op.origin.where);
        throw;
      }
    }
  }
}

void Issuer::enter(Subgraph& subgraph, NativeStream stream) {
  if (NativeStream earlier = subgraph.enter(stream))
    state_.device.backend().wait(stream, Snapshot{state_.device, earlier}.event());
}

/// Launches the subgraph if there is one, or else says that its steps must be issued one by one.
bool Issuer::launch(Submission& submission, Subgraph* subgraph, const Batch& batch, NativeStream stream) {
  const Outcome outcome = subgraph != nullptr ? subgraph->update(batch) : Outcome::not_in_graph;
  if (outcome != Outcome::not_in_graph) {
    DeviceState& device = state_.device;
    const ProfilerRange range{subgraph->is_loop() ? "repeat_until" : "graph"};
    enter(*subgraph, stream);
    const auto put_in_stream = [&] { device.graphs().launch(subgraph->executable(), stream); };
    LaunchTimer& timer = subgraph->timer();
    timer.is_asked() && outcome != Outcome::built ? timer.time(device, stream, put_in_stream) : put_in_stream();
    device.deferred_release().keep_for(stream, subgraph->in_use());
  }
  note(submission, subgraph, outcome);
  return outcome != Outcome::not_in_graph;
}

/// Runs the steps one by one, and captures each callable in its turn. So whatever one does outside its capture, it does
/// in order.
void Issuer::rehearse(Submission& submission, Subgraph& subgraph, NativeStream stream) {
  const Batch& batch = *submission.batch;
  state_.lanes.note_library_call();
  enter(subgraph, stream);
  for (std::size_t node = 0; node < subgraph.steps().size(); ++node) {
    if (state_.failures.any() || !run_captured(subgraph, node, batch, stream))
      issue_step(submission, subgraph.steps()[node], stream);
  }
  const Outcome outcome = state_.failures.any() ? Outcome::not_in_graph : subgraph.update(batch);
  // A graph that is patched before its first upload stays 0.2 to 0.3 µs a kernel slower.
  if (outcome == Outcome::built && state_.settings.policy.has(Shortcut::early_uploads))
    state_.device.graphs().upload(subgraph.executable(), stream);
  note(submission, &subgraph, outcome);
}

/// Returns false if the step has still to be issued.
bool Issuer::run_captured(Subgraph& subgraph, std::size_t node, const Batch& batch, NativeStream stream) {
  const std::optional<Ref<ExecutableState>> captured = subgraph.capture_alone(node, batch);
  if (!captured || !*captured) return captured.has_value();
  try {
    state_.device.graphs().launch((*captured)->native, stream);
  } catch (const FaultError&) {
    throw;
  } catch (const Error& error) {
    subgraph.give_up(error.what());
    return false;
  }
  state_.device.deferred_release().keep_for(stream, (*captured)->keep_alive);
  return true;
}

void Issuer::note(Submission& submission, Subgraph* subgraph, Outcome outcome) {
  if (subgraph != nullptr) {
    for (Ref<Counted>& each : subgraph->take_replaced()) state_.in_flight.newest().kept.push_back(std::move(each));
  }
  counts_.note(submission, subgraph, outcome);
}

}  // namespace braid::detail
