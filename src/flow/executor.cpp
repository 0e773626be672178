#include "flow/executor.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "device/blame.hpp"
#include "device/toolkit.hpp"
#include "flow/dependencies.hpp"
#include "flow/perform.hpp"
#include "transfer/stager.hpp"

namespace braid::detail {
namespace {

constexpr std::size_t most_suspects_listed = 32;
/// Under a larger cap on batches in flight, the events that polling leaves are close enough together.
constexpr std::size_t largest_tight_cap = 128;

}  // namespace

Step gate_step(ArgumentList<Ref<Snapshot>>& snapshot, const Origin& origin) {
  Step step;
  step.kind = StepKind::gate;
  step.barrier = true;
  step.origin = origin;
  step.launch.arguments = snapshot.view();
  return step;
}

Executor::Executor(DeviceState& device, const FlowSettings& settings)
    : device_(&device), settings_(settings), planner_(settings.lanes) {
  device.backend().load_own_kernels();
  if (settings.mode == Mode::shuffled) random_ = std::make_unique<std::mt19937_64>(settings.seed);
}

void Executor::continue_in(NativeStream stream) {
  const std::scoped_lock lock{mutex_};
  planner_.start_after_outside_work();
  add_lanes();
  lanes_.back()->stream.take_over(stream);
}

Planner Executor::planner() {
  const std::scoped_lock lock{mutex_};
  return planner_;
}

Ref<Receipt> Executor::submit(SubmissionPtr& open) {
  Lock lock{mutex_};
  if (!open->batch.empty()) make_room(lock);
  Ref<Receipt> receipt = accept(open, {});
  keep_pace(lock);
  return receipt;
}

Ref<Receipt> Executor::try_submit(SubmissionPtr& open) {
  Lock lock{mutex_};
  const auto obstacle = [&] {
    if (open->batch.empty() || batches_in_flight_ < settings_.max_in_flight) return too_far_behind();
    release_held({});
    return in_flight_.front().get();
  };
  for (std::uint64_t polled = 0; Submission* oldest = obstacle();) {
    if (std::exchange(polled, oldest->number) == oldest->number) return {};
    poll_for(lock, *oldest);
  }
  Ref<Receipt> receipt = accept(open, {});
  keep_pace(lock, false);
  return receipt;
}

Ref<Receipt> Executor::accept(SubmissionPtr& open, const Sequel& sequel) {
  const std::size_t batches = open->batch.empty() ? 0 : 1;
  if (batches != 0) follow_default_stream();
  const bool hold = settings_.mode == Mode::shuffled;
  if (hold) {
    if (!held_) held_ = spare_submission();
    held_->batch.append(open->batch);
    open->clear();
  }
  Submission& taken = hold ? *held_ : *open;
  if (!taken.receipt) {
    taken.receipt = make_ref<Receipt>();
    taken.receipt->executor = Ref<Executor>{this};
  }
  taken.receipt->submission = &taken;
  taken.receipt->number = UINT64_MAX;
  taken.batches += batches;
  batches_in_flight_ += batches;
  Ref<Receipt> receipt = taken.receipt;

  if (!hold) {
    dispatch(std::exchange(open, spare_submission()), sequel);
    expect_model(*open);
  } else if (held_->batch.size() >= steps_shuffled_together) {
    release_held(sequel);
  }
  return receipt;
}

void Executor::flush(Lock& lock, SubmissionPtr& open, const Sequel& sequel) {
  if (!open->batch.empty()) {
    make_room(lock);
    accept(open, sequel);
  }
  release_held(sequel);
}

void Executor::release_held(const Sequel& sequel) {
  if (held_) dispatch(std::exchange(held_, nullptr), sequel);
}

void Executor::follow_default_stream() {
  if (!settings_.follow_default_stream || std::exchange(default_stream_followed_at_, waits()) == waits()) return;
  unless_stopped([this] {
    if (device_->graphs().bars_legacy_stream() || device_->backend().query(legacy_stream())) return;
    const Ref<Snapshot> snapshot = make_ref<Snapshot>(*device_, legacy_stream());
    ArgumentList list{snapshot};
    SubmissionPtr gate = spare_submission();
    gate->batch.add(gate_step(list, {"after the default stream", {}}), {});
    gate->is_own = true;
    release_held({});
    dispatch(std::move(gate), {});
  });
}

void Executor::dispatch(SubmissionPtr submission, const Sequel& sequel) {
  // A ticket that is still held will be waited for, as will a batch that stands in the way of a later
  // one; neither wait should cover this batch too.
  if (!in_flight_.empty() && ((in_flight_.back()->receipt && !in_flight_.back()->receipt->unique()) ||
                              settings_.max_in_flight <= largest_tight_cap)) {
    want_end(*in_flight_.back());
  }

  Submission& taken = *in_flight_.emplace_back(std::move(submission));
  taken.number = ++submissions_;
  if (taken.receipt) taken.receipt->number = taken.number;
  Plan& plan = taken.plan;
  plan.steps.clear();
  choose_graphs(taken);
  if (settings_.mode == Mode::shuffled) {
    planner_.plan_one_at_a_time(taken.batch, shuffled_order(taken.batch, *random_), plan);
  } else if (settings_.mode == Mode::serial) {
    std::vector<std::uint32_t> as_written(taken.batch.size());
    std::iota(as_written.begin(), as_written.end(), 0U);
    planner_.plan_one_at_a_time(taken.batch, as_written, plan);
  } else {
    planner_.plan(taken.outline.items.empty() ? taken.batch : taken.outline.steps, sequel.more_follow, plan);
  }
  taken.frontier = frontier(std::move(taken.frontier));
  add_lanes();

  want(plan.waits);
  if (sequel.awaited != nullptr) want(planner_.conflicts(*sequel.awaited));
  for (const PlannedStep& planned : plan.steps) {
    if (planned.awaited) want({&planned.place, 1});
    const Task task{&taken, &planned};
    Lane& lane = *lanes_[planned.place.lane];
    if (lane.blocked.empty() && may_start(task)) {
      start(task);
    } else {
      lane.blocked.push_back(task);
      ++blocked_tasks_;
    }
  }
  work_since_poll_ += plan.steps.size();
}

void Executor::add_lanes() {
  for (std::size_t lane = lanes_.size(); lane < planner_.lane_count(); ++lane) {
    LaneStream* lender = planner_.stream_of(lane) == lane ? nullptr : &lanes_[planner_.stream_of(lane)]->stream;
    lanes_.push_back(std::make_unique<Lane>(*device_, planner_.kind(lane), settings_.priority, lender));
  }
}

void Executor::want(std::span<const Place> places) {
  unless_stopped([&] {
    for (const Place& place : places) {
      Lane& lane = *lanes_[place.lane];
      if (lane.in_stream && !planner_.is_complete(place)) lane.stream.want(place.position);
    }
  });
}

void Executor::want_end(Submission& submission) {
  if (!std::exchange(submission.frontier_wanted, true)) want(submission.frontier);
}

/// Whether the host has done its part for each: ended the step, or put it in its stream.
bool Executor::reached(std::span<const Place> places) const {
  return std::ranges::all_of(places, [this](const Place& place) {
    const Lane& lane = *lanes_[place.lane];
    return lane.in_stream ? place.position <= lane.stream.issued() : planner_.is_complete(place);
  });
}

/// What is left to wait for, of places that are reached.
std::vector<Ref<Snapshot>> Executor::events_at(std::span<const Place> places) {
  std::vector<Ref<Snapshot>> events;
  unless_stopped([&] {
    for (const Place& place : places) {
      if (!planner_.is_complete(place)) events.push_back(lanes_[place.lane]->stream.event_for(place.position));
    }
  });
  return events;
}

/// For the first task of its lane.
bool Executor::may_start(const Task& task) const {
  const std::uint16_t lane = task.planned->place.lane;
  if (lanes_[lane]->running || !reached(task.waits())) return false;
  if (planner_.kind(lane) != LaneKind::host) return true;
  // Those that still wait for the device have their own allowance, so that they keep no other step from a thread.
  const bool waits =
      !std::ranges::all_of(task.waits(), [this](const Place& place) { return planner_.is_complete(place); });
  const auto alike = std::ranges::count(on_host_, waits, &OnHost::waits);
  // Every thread might be taken by a step that waits for an earlier batch's ticket.
  return static_cast<std::size_t>(alike) < settings_.lanes[static_cast<std::size_t>(LaneKind::host)] ||
         std::ranges::all_of(on_host_, [&](const OnHost& each) { return task.submission->number < each.batch; });
}

void Executor::start(const Task& task) {
  if (lanes_[task.planned->place.lane]->in_stream) {
    start_in_stream(task);
  } else {
    start_on_host(task);
  }
}

void Executor::start_in_stream(const Task& task) {
  const Place place = task.planned->place;
  const Step& step = task.step();
  LaneStream& lane = lanes_[place.lane]->stream;
  Backend& backend = device_->backend();
  Ref<Snapshot> end;
  unless_stopped([&] {
    // A skipped step still waits: later steps count on the order that it passes on.
    std::vector<Ref<Snapshot>> after;
    if (task.planned->wait_count != 0) after = events_at(task.waits());
    for (const Ref<Snapshot>& snapshot : after) backend.wait(lane.native(), snapshot->event());

    StageClock* clock = step.barrier ? nullptr : settings_.clock;
    if (clock != nullptr) {
      if (!planner_.is_complete({place.lane, place.position - 1})) after.push_back(lane.event_for(place.position - 1));
      after = clock->starts(lane.native(), std::move(after));
    }
    const OwnCode own{this, OwnCode::Kind::stream_step};
    issue(task, lane.native());
    if (clock != nullptr) end = clock->ends(lane.native(), step.stage, std::move(after));
  });
  lane.advance();
  if (end) lane.offer(std::move(end));
  unless_stopped([&] {
    lane.record_wanted();
    if (settings_.mode != Mode::serial) return;
    backend.synchronize(lane.native());
    planner_.note_complete(place);
    heed_alarm();
  });
}

void Executor::start_on_host(const Task& task) {
  const Step& step = task.step();
  std::vector<Ref<Snapshot>> after = events_at(task.waits());
  const bool skipped = failures_.skips(task.number(), task.submission->batch);
  Lane& lane = *lanes_[task.planned->place.lane];
  const Ref<Executor> self{this};
  const bool waits = !after.empty();
  unless_stopped([&] {
    if (step.kind == StepKind::staged_copy && !skipped) {
      const ProfilerRange range{step.origin.name};
      const auto& copy = argument_of<StagedCopy>(step);
      Stager::of(*device_).submit({copy.direction, copy.host, copy.device, std::move(after), copy.budget,
                                   [self, task](TransferOutcome outcome) {
                                     self->finish_on_host(task, std::move(outcome.error), outcome.started);
                                   }});
    } else {
      device_->helpers().run([self, task, skipped, after = std::move(after)] {
        StageClock::Clock::time_point started;
        std::exception_ptr error = failure_of([&] {
          for (const Ref<Snapshot>& snapshot : after) self->device_->backend().synchronize(snapshot->event());
          started = StageClock::Clock::now();
          if (skipped || self->alarm_rules_out(task)) return;
          const OwnCode own{self.get(), OwnCode::Kind::host_step, task.submission->number};
          perform_on_host(task.submission->batch, task.step());
        });
        self->finish_on_host(task, std::move(error), started);
      });
    }
    lane.running = true;
    if (step.lane == LaneKind::host) on_host_.push_back({task.planned->place.lane, task.submission->number, waits});
  });
  if (!lane.running) planner_.note_complete(task.planned->place);
}

void Executor::finish_on_host(const Task& task, std::exception_ptr error, StageClock::Clock::time_point started) {
  const std::scoped_lock lock{mutex_};
  if (error && started == StageClock::Clock::time_point{}) {
    // Waiting for the device failed, so the step never began.
    stop(std::exchange(error, nullptr));
  } else if (error) {
    fail(*task.submission, task.index(), std::exchange(error, nullptr));
  } else if (settings_.clock != nullptr && !task.step().barrier) {
    settings_.clock->add(task.step().stage, started);
  }
  heed_alarm();
  lanes_[task.planned->place.lane]->running = false;
  std::erase_if(on_host_, [&](const OnHost& each) { return each.lane == task.planned->place.lane; });
  planner_.note_complete(task.planned->place);
  start_unblocked();
  changed_.notify_all();
}

/// One step from each lane in turn, which keeps the issue breadth-first.
void Executor::start_unblocked() {
  for (bool progress = true; progress && blocked_tasks_ > 0;) {
    progress = false;
    for (const std::unique_ptr<Lane>& lane : lanes_) {
      if (lane->blocked.empty() || !may_start(lane->blocked.front())) continue;
      const Task task = lane->blocked.front();
      lane->blocked.pop_front();
      --blocked_tasks_;
      start(task);
      progress = true;
    }
  }
}

void Executor::fail(const Submission& submission, std::uint32_t index, std::exception_ptr error) {
  try {
    std::rethrow_exception(error);
  } catch (const FaultError&) {
    // An earlier kernel's fault, which this step only ran into.
    return stop(std::move(error));
  } catch (Error& own) {
    Blame::step(own, submission.batch[index].origin.name, submission.batch[index].origin.where);
  } catch (...) {
    return stop(std::move(error));
  }
  failures_.fail({submission.number, index}, submission.batch, std::move(error));
}

void Executor::stop(std::exception_ptr error) {
  if (failures_.stopped()) return;
  std::vector<Origin> suspects;
  std::size_t count = 0;
  for (const SubmissionPtr& submission : in_flight_) {
    for (const PlannedStep& planned : submission->plan.steps) {
      const Task task{submission.get(), &planned};
      const bool issued = lanes_[planned.place.lane]->in_stream && reached({&planned.place, 1});
      if (!issued || task.step().barrier || planner_.is_complete(planned.place)) continue;
      for (const std::uint32_t index : task.steps()) {
        if (++count <= most_suspects_listed) suspects.push_back(submission->batch[index].origin);
      }
    }
  }
  failures_.stop(with_suspects(std::move(error), suspects, count));
}

}  // namespace braid::detail
