#include "flow/run/submitter.hpp"

#include <numeric>

#include "flow/plan/dependencies.hpp"

namespace braid::detail {

Submitter::Submitter(RunState& state, Planner& planner, GraphChooser& chooser, GraphCounts& counts,
                     Dispatcher& dispatcher)
    : state_(state), planner_(planner), chooser_(chooser), counts_(counts), dispatcher_(dispatcher) {
  if (state.settings.chooses_streams && state.settings.policy.has(Shortcut::wide_flows))
    planner.widen(state.settings.resident_threads);
  if (state.settings.mode == Mode::shuffled) random_ = std::make_unique<std::mt19937_64>(state.settings.seed);
}

const Ref<Receipt>& Submitter::accept(const OpenBatch& open) {
  const std::size_t batches = open.batch->empty() ? 0 : 1;
  if (batches != 0) follow_thread_stream();
  state_.status.batches_submitted += batches;

  // With the default stream followed, the caller's CUDA calls would overtake steps that are held.
  const bool may_hold = state_.settings.mode == Mode::shuffled && !state_.settings.follow_default_stream;
  if (held_) {
    held_->batch->append(*open.batch);
    open.batch->clear();
  } else {
    held_ = state_.in_flight.take_spare();
    std::swap(held_->batch, open.batch);
  }
  Submission& taken = *held_;
  taken.batches += batches;
  if (!taken.receipt) taken.receipt = make_ref<Receipt>();
  taken.receipt->submission = &taken;
  taken.receipt->number = UINT64_MAX;
  if (!may_hold || taken.batch->size() >= steps_shuffled_together) release_held(open.more_follow, open.awaited);
  return taken.receipt;
}

void Submitter::continue_in(NativeStream stream) {
  planner_.start_after_outside_work();
  state_.lanes.catch_up();
  state_.lanes[0].stream.take_over(stream);
}

/// With `--default-stream per-thread`, that is where the caller prepares a flow's input.
void Submitter::follow_thread_stream() {
  const std::uint64_t waits = state_.status.waits.load(std::memory_order_relaxed);
  if (!state_.settings.follow_thread_stream || std::exchange(thread_stream_followed_at_, waits) == waits) return;
  state_.handler.unless_stopped([this] {
    DeviceState& device = state_.device;
    if (device.graphs().capture_of(per_thread_stream()) || device.backend().query(per_thread_stream())) return;
    const Ref<Snapshot> snapshot = make_ref<Snapshot>(device, per_thread_stream());
    ArgumentList list{snapshot};
    InFlight::Ptr gate = state_.in_flight.take_spare();
    gate->batch->add(gate_step(list, {"after the default stream", {}}));
    start(std::move(gate), true, nullptr);
  });
}

void Submitter::start(InFlight::Ptr submission, bool more_follow, const Declared* awaited) {
  InFlight& in_flight = state_.in_flight;
  // A ticket that is still held will be waited for, as will a batch that stands in the way of a later
  // one; neither wait should cover this batch too.
  if (!in_flight.empty()) {
    Submission& previous = in_flight.newest();
    if ((previous.receipt && !previous.receipt->unique()) || state_.settings.max_in_flight <= policy::max_tight_cap)
      state_.events.want_end(previous);
  }

  Submission& taken = in_flight.push(std::move(submission));
  if (taken.receipt) taken.receipt->number = taken.number;
  taken.plan.steps.clear();
  if (taken.batches != 0) choose_graphs(taken);
  plan(taken, more_follow);
  taken.frontier = state_.lanes.frontier(std::move(taken.frontier));
  state_.lanes.catch_up();

  state_.events.want(taken.plan.waits);
  if (awaited != nullptr) state_.events.want(planner_.conflicts(*awaited));
  dispatcher_.dispatch(taken);
  if (more_follow && taken.batch->writes_pinned()) dispatcher_.inform_legacy_stream();
  state_.work_since_poll += taken.plan.steps.size();
}

void Submitter::choose_graphs(Submission& submission) {
  Reasons reasons;
  state_.handler.unless_stopped([&] { chooser_.choose(*submission.batch, planner_, submission.outline, reasons); });
  counts_.note(reasons);
  counts_.begin(submission);
  // A steady loop counts no references.
  if (Ref<KeptBatch>& told = state_.status.likely_next; told.get() != chooser_.forecast().get())
    told = chooser_.forecast();
}

void Submitter::plan(Submission& submission, bool more_follow) {
  const Batch& batch = *submission.batch;
  planner_.narrow(queues_.claim());
  if (state_.settings.mode == Mode::shuffled) {
    planner_.plan_one_at_a_time(batch.steps(), shuffled_order(batch, *random_), submission.plan);
  } else if (state_.settings.mode == Mode::serial) {
    std::vector<std::uint32_t> as_written(batch.size());
    std::iota(as_written.begin(), as_written.end(), 0U);
    planner_.plan_one_at_a_time(batch.steps(), as_written, submission.plan);
  } else {
    planner_.plan(submission.outline.empty() ? batch.steps() : submission.outline.steps, more_follow, submission.plan);
  }
}

}  // namespace braid::detail
