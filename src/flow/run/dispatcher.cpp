#include "flow/run/dispatcher.hpp"

#include <algorithm>

#include "base/blame.hpp"
#include "device/toolkit.hpp"
#include "flow/run/own_code.hpp"
#include "transfer/stager.hpp"

namespace braid::detail {
namespace {

/// For a step on braid's threads. One that follows another of its batch has done so through that.
bool must_wait_for_default_stream(const Task& task) {
  return task.planned->level == 1 && !(task.step().is_internal && task.step().copy.crossing == Crossing::upload);
}

}  // namespace

void Dispatcher::dispatch(Submission& submission) {
  if (state_.settings.follow_default_stream) follow_default_stream(submission);
  for (const PlannedStep& planned : submission.plan.steps) {
    if (planned.awaited) state_.events.want({&planned.place, 1});
    const Task task{&submission, &planned};
    const std::uint16_t lane = planned.place.lane;
    if ((lane >= blocked_.size() || blocked_[lane].empty()) && may_start(task)) {
      start(task);
      continue;
    }
    if (lane >= blocked_.size()) blocked_.resize(state_.lanes.size());
    blocked_[lane].push_back(task);
    ++blocked_count_;
  }
}

void Dispatcher::follow_default_stream(Submission& submission) {
  const auto needs_it = [&](const PlannedStep& planned) {
    return !state_.lanes.in_stream(planned.place) && must_wait_for_default_stream({&submission, &planned});
  };
  if (std::ranges::none_of(submission.plan.steps, needs_it)) return;
  state_.handler.unless_stopped([&] { submission.default_stream = state_.device.snapshot_of_legacy_stream(); });
}

/// See `max_bytes_read_at_the_call`. A query makes the driver notice the blocking streams' work. So would an event or a
/// wait in the legacy stream, but all later work would follow those.
void Dispatcher::inform_legacy_stream() {
  if (!state_.settings.follow_default_stream) return;
  state_.handler.unless_stopped([this] {
    DeviceState& device = state_.device;
    if (!device.graphs().bars_legacy_stream()) device.backend().query(legacy_stream());
  });
}

/// For the first task of its lane.
bool Dispatcher::may_start(const Task& task) const {
  const Lanes::Lane& lane = state_.lanes[task.place().lane];
  if (lane.is_running || !state_.lanes.has_reached(task.waits())) return false;
  if (lane.kind != LaneKind::host) return true;
  // Those that still wait for the device have their own allowance, so that they keep no other step from a thread.
  const auto alike = std::ranges::count(on_host_, !state_.lanes.are_complete(task.waits()), &OnHost::waits);
  // Every thread might be taken by a step that waits for an earlier batch's ticket.
  return static_cast<std::size_t>(alike) < state_.settings.lanes_of(LaneKind::host) ||
         std::ranges::all_of(on_host_, [&](const OnHost& each) { return task.submission->number < each.batch; });
}

void Dispatcher::start(const Task& task) {
  state_.lanes.in_stream(task.place()) ? start_in_stream(task) : start_on_host(task);
}

void Dispatcher::start_in_stream(const Task& task) {
  const Place place = task.place();
  Lanes& lanes = state_.lanes;
  LaneStream& lane = lanes[place.lane].stream;
  Backend& backend = state_.device.backend();
  Ref<Snapshot> end;
  state_.handler.unless_stopped([&] {
    // A skipped step still waits: later steps count on the order that it passes on.
    std::vector<Ref<Snapshot>> after;
    if (task.planned->wait_count != 0) after = state_.events.at(task.waits());
    for (const Ref<Snapshot>& snapshot : after) backend.wait(lane.native(), snapshot->event());

    StepObserver* observer = state_.settings.observer;
    if (observer != nullptr && task.step().barrier) observer = nullptr;
    if (observer != nullptr) {
      if (!lanes.is_complete({place.lane, place.position - 1})) after.push_back(lane.event_for(place.position - 1));
      after = observer->before_issue(lane.native(), std::move(after));
    }
    const OwnCode own{&state_, OwnCode::Kind::stream_step};
    issuer_.issue(task, lane.native());
    if (observer != nullptr) end = observer->after_issue(lane.native(), task.step().copy.crossing, std::move(after));
  });
  lane.advance();
  if (end) lane.offer(std::move(end));
  state_.handler.unless_stopped([&] {
    lane.record_wanted();
    if (state_.settings.mode != Mode::serial) return;
    if (lanes.take_library_call()) backend.synchronize(lane.event_for(place.position)->event());
    backend.synchronize(lane.native());
    lanes.note_complete(place);
    state_.handler.heed_alarm();
  });
}

void Dispatcher::start_on_host(const Task& task) {
  const Step& step = task.step();
  std::vector<Ref<Snapshot>> after = state_.events.at(task.waits());
  const bool waits = !after.empty();
  if (task.submission->default_stream && must_wait_for_default_stream(task))
    after.push_back(task.submission->default_stream);
  const bool is_skipped = state_.failures.skips(task.number(), task.batch());
  Lanes::Lane& lane = state_.lanes[task.place().lane];
  const Ref<Counted> owner{&state_.owner};

  state_.handler.unless_stopped([&] {
    if (is_staged(step) && !is_skipped) {
      const ProfilerRange range{step.op.origin.name};
      const auto& copy = argument_of<StagedCopy>(step.op);
      Stager::of(state_.device)
          .submit({copy.direction, copy.host, copy.device, std::move(after), copy.budget,
                   [this, owner, task](TransferOutcome outcome) {
                     finish_on_host(task, std::move(outcome.error), outcome.started);
                   }});
    } else {
      state_.device.thread_pool().run(
          [this, owner, task, is_skipped, after = std::move(after)] { run_on_host(task, after, is_skipped); });
    }
    lane.is_running = true;
    if (step.lane == LaneKind::host) on_host_.push_back({task.place().lane, task.submission->number, waits});
  });
  if (!lane.is_running) state_.lanes.note_complete(task.place());
}

void Dispatcher::run_on_host(const Task& task, const std::vector<Ref<Snapshot>>& after, bool is_skipped) {
  Backend& backend = state_.device.backend();
  const Op& op = task.step().op;
  Time started;
  std::exception_ptr error = failure_of([&] {
    for (const Ref<Snapshot>& snapshot : after) backend.synchronize(snapshot->event());
    started = std::chrono::steady_clock::now();
    if (is_skipped || alarm_rules_out(task)) return;
    const OwnCode own{&state_, OwnCode::Kind::host_step, task.submission->number};
    if (op.kind == OpKind::host_call) backend.bind_thread();
    const ProfilerRange range{op.origin.name};
    run_here(op);
  });
  finish_on_host(task, std::move(error), started);
}

/// For a step that has waited for the device.
bool Dispatcher::alarm_rules_out(const Task& task) {
  if (state_.alarm.is_quiet()) return false;
  const std::scoped_lock lock{state_.mutex};
  state_.handler.heed_alarm();
  return state_.failures.skips(task.number(), task.batch());
}

void Dispatcher::finish_on_host(const Task& task, std::exception_ptr error, Time started) {
  const std::scoped_lock lock{state_.mutex};
  if (error && started == Time{}) {
    // Waiting for the device failed, so the step never began.
    state_.handler.stop(std::exchange(error, nullptr));
  } else if (error) {
    state_.handler.fail(*task.submission, task.index(), std::exchange(error, nullptr));
  } else if (state_.settings.observer != nullptr && !task.step().barrier) {
    state_.settings.observer->ran_on_host(task.step().copy.crossing, started);
  }
  state_.handler.heed_alarm();
  const Place place = task.place();
  state_.lanes[place.lane].is_running = false;
  std::erase_if(on_host_, [&](const OnHost& each) { return each.lane == place.lane; });
  state_.lanes.note_complete(place);
  start_unblocked();
  state_.changed.notify_all();
}

/// One task from each lane in turn, which keeps the issue breadth-first.
void Dispatcher::start_unblocked() {
  bool writes_pinned = false;
  for (bool has_started = true; has_started && blocked_count_ > 0;) {
    has_started = false;
    for (Queue<Task>& queue : blocked_) {
      if (queue.empty() || !may_start(queue.front())) continue;
      const Task task = queue.front();
      queue.pop_front();
      --blocked_count_;
      writes_pinned = writes_pinned || task.submission->batch->writes_pinned();
      start(task);
      has_started = true;
    }
  }
  if (writes_pinned) inform_legacy_stream();
}

}  // namespace braid::detail
