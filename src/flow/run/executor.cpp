#include "flow/run/executor.hpp"

#include <algorithm>

namespace braid::detail {
namespace {

bool times_bodies(const FlowSettings& settings) {
  return settings.graphs_for_batches && settings.mode != Mode::graphs && settings.policy.has(Shortcut::body_timing);
}

}  // namespace

Executor::Executor(DeviceState& device, const FlowSettings& settings)
    : settings_(settings),
      state_(device, settings_, *this, planner_, progress_),
      launch_cost_(settings.graphs_for_batches ? settings.policy.clock : nullptr),
      body_costs_(times_bodies(settings) ? settings.policy.clock : nullptr, launch_cost_) {
  device.require_usable();
  device.backend().load_own_kernels();
}

Lock Executor::lock_for_caller() {
  state_.device.require_usable();
  return Lock{state_.mutex};
}

void Executor::continue_in(NativeStream stream) {
  const std::scoped_lock lock{state_.mutex};
  submitter_.continue_in(stream);
}

// Submitting

const Ref<Receipt>& Executor::accept(Lock& lock, const OpenBatch& open) {
  if (!open.batch->empty()) pacer_.make_room(lock);
  return submitter_.accept(open);
}

void Executor::flush(Lock& lock, const OpenBatch& open) {
  if (!open.batch->empty()) accept(lock, open);
  submitter_.release_held(open.more_follow, open.awaited);
}

bool Executor::has_room(bool is_empty) {
  Lock lock = lock_for_caller();
  return pacer_.has_room(lock, is_empty);
}

Ref<Receipt> Executor::submit(const OpenBatch& open, bool may_wait) {
  Lock lock = lock_for_caller();
  if (may_wait && state_.in_flight.empty()) issuer_.prompt_downloads().choose(*open.batch);
  Ref<Receipt> receipt = accept(lock, open);
  if (!receipt->executor) receipt->executor = Ref<Executor>{this};
  pacer_.keep_pace(lock, may_wait);
  return receipt;
}

void Executor::start(const OpenBatch& open) {
  Lock lock = lock_for_caller();
  flush(lock, open);
  pacer_.keep_pace(lock);
}

// The caller's waits

void Executor::wait(const OpenBatch& open, const std::function<void(const Failures&)>& deliver) {
  Lock lock = lock_for_caller();
  flush(lock, open);
  waiter_.settle(lock);
  if (deliver) deliver(state_.failures);
  issuer_.release_memory();
  callbacks_.await_all(lock);
  waiter_.throw_any_failure(lock);
  if (const std::exception_ptr error = callbacks_.take_error()) std::rethrow_exception(error);
}

void Executor::wait_for_awaited(const OpenBatch& open) {
  Lock lock = lock_for_caller();
  flush(lock, open);
  waiter_.await(lock, planner_.conflicts(*open.awaited));
  pacer_.keep_pace(lock);
  waiter_.throw_any_failure(lock);
}

void Executor::hand_over(const OpenBatch& open, NativeStream stream) {
  Lock lock = lock_for_caller();
  flush(lock, open);
  const std::vector<Place> places = state_.lanes.frontier();
  state_.events.want(places);
  waiter_.await_issue(lock, places);
  const std::vector<Ref<Snapshot>> events = state_.events.at(places);
  waiter_.throw_any_failure(lock);
  for (const Ref<Snapshot>& snapshot : events) state_.device.backend().wait(stream, snapshot->event());
  pacer_.keep_pace(lock);
}

std::exception_ptr Executor::close(const OpenBatch& open) {
  Lock lock{state_.mutex};
  Failures& failures = state_.failures;
  // A program may well wait for the device and reset it while its flows still exist.
  if (state_.device.backend().was_reset()) {
    const bool lost_nothing = open.batch->empty() && submitter_.held() == nullptr && !failures.any() &&
                              state_.lanes.has_reached(state_.lanes.frontier());
    state_.handler.stop(std::make_exception_ptr(use_after_reset()));
    if (lost_nothing) failures.note_reported();
  }
  flush(lock, open);
  waiter_.settle(lock);
  if (own_code() == nullptr) callbacks_.await_all(lock);
  callbacks_.close();

  open.batch->clear();
  // Their receipts point back here.
  state_.in_flight.drop_spares();
  state_.status.likely_next = {};
  chooser_.clear();
  issuer_.release_memory();
  state_.lanes.release();
  const bool is_reported = failures.is_reported();
  const std::exception_ptr error = failures.take();
  return is_reported || !error ? callbacks_.take_error() : error;
}

// braid's own waits

void Executor::await_steps(const Declared& access, Until until, bool with_barrier) {
  Lock lock = lock_for_caller();
  submitter_.release_held();
  std::vector<Place> places = planner_.conflicts(access, with_barrier);
  until == Until::ended ? waiter_.await(lock, std::move(places)) : waiter_.await_issue(lock, places);
}

void Executor::await_everything(const OpenBatch& open) {
  Lock lock = lock_for_caller();
  flush(lock, open);
  waiter_.await(lock, state_.lanes.frontier());
}

void Executor::catch_up() {
  const Lock lock = lock_for_caller();
  if (state_.in_flight.empty()) return;
  state_.events.want_end(state_.in_flight.newest());
  waiter_.poll();
}

// Questions

bool Executor::awaits_host(const Declared& access) {
  const Lock lock = lock_for_caller();
  submitter_.release_held();
  return !state_.lanes.has_reached(planner_.conflicts(access, false));
}

bool Executor::is_tainted(const Declared& access) {
  const std::scoped_lock lock{state_.mutex};
  return state_.failures.any() && state_.failures.taints(access);
}

bool Executor::is_undisturbed(std::span<const Region> sources) {
  const Lock lock = lock_for_caller();
  return !state_.failures.any() && !state_.handler.may_raise_alarm(state_.in_flight.latest_number()) &&
         !planner_.has_unfinished_host_steps() && std::ranges::all_of(sources, [this](const Region& source) {
           return planner_.conflicts({source, AccessMode::read}).empty();
         });
}

Preview Executor::preview(const Batch& batch) {
  const std::scoped_lock lock{state_.mutex};
  return detail::preview(batch, planner_);
}

GraphStats Executor::stats() {
  const std::scoped_lock lock{state_.mutex};
  GraphStats stats = counts_.stats();
  stats.cached = chooser_.cached_count();
  return stats;
}

}  // namespace braid::detail
