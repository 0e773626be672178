#include <algorithm>
#include <utility>

#include "device/blame.hpp"
#include "device/drain.hpp"
#include "flow/bounce.hpp"
#include "flow/executor.hpp"

namespace braid::detail {
namespace {

/// Learning what has ended takes an event and a query, about 2 µs, so it is done once in so many
/// steps. A batch counts as several, since each holds storage.
constexpr std::size_t work_between_polls = 512;
constexpr std::size_t work_of_a_batch = 16;
/// A wait that leaves so few batches has done a poll's job.
constexpr std::size_t few_in_flight = 8;

/// A caller this far ahead of the device waits, so that memory stays bounded. Empty submissions
/// count only here.
constexpr std::size_t most_submissions_in_flight = std::size_t{4} * most_batches_in_flight;
constexpr std::size_t orphans_always_allowed = 2;
constexpr std::size_t most_orphan_bytes = std::size_t{1} << 30U;

constexpr std::size_t most_spares = 128;

bool has_too_many_orphans(DeviceState& device) {
  return device.orphans().count > orphans_always_allowed &&
         device.orphans().bytes > std::min(most_orphan_bytes, device.backend().profile().memory_bytes / 8);
}

}  // namespace

void Executor::wait(SubmissionPtr& open) {
  Lock lock{mutex_};
  Bounce bounce;
  if (may_bounce(open->batch)) {
    follow_default_stream();
    bounce.take_over(*device_, open->batch, planner_);
  }
  flush(lock, open, {.more_follow = false});
  settle(lock, frontier());
  bounce.deliver(failures_);
  // A caller who waits after every batch then grows only one batch's storage.
  if (!spares_.empty() && spares_.back()->batch.capacity() > open->batch.capacity()) {
    open->clear();
    std::swap(open, spares_.back());
    expect_model(*open);
  }
  await_callbacks(lock);
  throw_any_failure(lock);
  if (callback_error_) std::rethrow_exception(std::exchange(callback_error_, nullptr));
}

bool Executor::may_bounce(const Batch& batch) const {
  // The alarm keeps only a staged copy from passing on a bad result.
  return !batch.empty() && overlaps_steps(settings_.mode) && settings_.clock == nullptr && !failures_.any() &&
         !batch.checks_keys() && !may_raise_alarm(submissions_) && !planner_.has_unfinished_host_steps();
}

void Executor::wait_for(SubmissionPtr& open, const Declared& access) {
  Lock lock{mutex_};
  flush(lock, open, {.awaited = &access});
  await(lock, planner_.conflicts(access));
  keep_pace(lock);
  throw_any_failure(lock);
}

void Executor::hand_over(SubmissionPtr& open, NativeStream stream) {
  Lock lock{mutex_};
  flush(lock, open, {});
  const std::vector<Place> places = frontier();
  want(places);
  changed_.wait(lock, [&] { return reached(places); });
  const std::vector<Ref<Snapshot>> events = events_at(places);
  throw_any_failure(lock);
  for (const Ref<Snapshot>& snapshot : events) device_->backend().wait(stream, snapshot->event());
  keep_pace(lock);
}

std::exception_ptr Executor::close(SubmissionPtr& open) {
  Lock lock{mutex_};
  flush(lock, open, {.more_follow = false});
  settle(lock, frontier());
  if (OwnCode::running_for(this) == nullptr) await_callbacks(lock);
  closed_ = true;
  // Their receipts point back here.
  open.reset();
  spares_.clear();
  graphs_.reset();
  std::exception_ptr error = failures_.take();
  for (const std::unique_ptr<Lane>& lane : lanes_) lane->stream.release();
  return failure_reported_ || !error ? std::exchange(callback_error_, nullptr) : error;
}

std::vector<Place> Executor::frontier(std::vector<Place> storage) const {
  storage.clear();
  for (std::size_t lane = 0; lane < planner_.lane_count(); ++lane) {
    if (!planner_.is_complete(planner_.tail(lane))) storage.push_back(planner_.tail(lane));
  }
  return storage;
}

/// Takes its own copy of the places, since the lock is dropped and their batch may be reused.
void Executor::await(Lock& lock, std::vector<Place> places) {  // NOLINT(performance-unnecessary-value-param)
  want(places);
  changed_.wait(lock, [&] { return reached(places); });
  const std::vector<Ref<Snapshot>> events = events_at(places);
  lock.unlock();
  std::exception_ptr error = failure_of([&] {
    for (const Ref<Snapshot>& snapshot : events) device_->backend().synchronize(snapshot->event());
  });
  lock.lock();
  if (error) stop(std::move(error));
  if (failures_.stopped()) return settle(lock, places);
  for (const Place& place : places) planner_.note_complete(place);
  retire();
  if (in_flight_.size() <= few_in_flight) work_since_poll_ = 0;
}

/// Waits for these places and for all that is in the streams, whatever has failed. A ticket must not
/// wait for later host steps, which may be waiting for it.
void Executor::settle(Lock& lock, const std::vector<Place>& places) {
  changed_.wait(lock, [&] { return reached(places); });
  std::vector<NativeStream> streams;
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
    // Steps skipped after a stop do not wait for earlier ones, so their end proves nothing.
    const bool doubtful = failures_.stopped() || !planner_.is_complete(planner_.tail(lane));
    if (doubtful && lanes_[lane]->stream.in_use()) streams.push_back(lanes_[lane]->stream.native());
  }
  lock.unlock();
  std::exception_ptr first_error;
  for (NativeStream stream : streams) {
    std::exception_ptr error = drain(device_->backend(), stream);
    if (!first_error) first_error = std::move(error);
  }
  lock.lock();
  if (first_error) stop(std::move(first_error));
  for (const Place& place : places) planner_.note_complete(place);
  retire();
}

void Executor::throw_any_failure(Lock& lock) {
  ++waits_;
  if (!failures_.any()) return;
  settle(lock, frontier());
  alarm_.reset();
  failure_reported_ = false;
  std::rethrow_exception(failures_.take());
}

void Executor::poll() {
  unless_stopped([this] {
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      planner_.note_complete({static_cast<std::uint16_t>(lane), lanes_[lane]->stream.poll()});
    }
    retire();
  });
}

/// Retires the submission if it has ended.
void Executor::poll_for(Lock& lock, Submission& submission) {
  const std::uint64_t number = submission.number;
  want_end(submission);
  poll();
  // Polling retires nothing once it has found the device to have failed.
  if (failures_.stopped() && !in_flight_.empty() && in_flight_.front()->number <= number &&
      reached(submission.frontier))
    await(lock, submission.frontier);
}

void Executor::make_room(Lock& lock) {
  while (batches_in_flight_ >= settings_.max_in_flight) {
    release_held({});
    await(lock, in_flight_.front()->frontier);
  }
}

void Executor::keep_pace(Lock& lock, bool may_wait) {
  if (held_ && has_too_many_orphans(*device_) && held_->batch.holds_orphan()) release_held({});
  work_since_poll_ += work_of_a_batch;
  if (work_since_poll_ < work_between_polls && (device_->orphans().count == 0 || !newly_holds_orphan())) return;
  work_since_poll_ = 0;
  poll();
  scratch_ = frontier(std::move(scratch_));
  want(scratch_);

  while (const Submission* obstacle = may_wait ? too_far_behind() : nullptr) await(lock, obstacle->frontier);
}

/// The batch that must end before the caller goes on, so that memory stays bounded.
Submission* Executor::too_far_behind() const {
  if (in_flight_.size() > most_submissions_in_flight) return in_flight_.front().get();
  if (!has_too_many_orphans(*device_)) return nullptr;
  const auto holder =
      std::ranges::find_if(in_flight_, [](const SubmissionPtr& each) { return each->batch.holds_orphan(); });
  return holder == in_flight_.end() ? nullptr : holder->get();
}

/// A scratch buffer in a loop is destroyed just before its batch is submitted, or just after.
bool Executor::newly_holds_orphan() const {
  const auto latest = static_cast<std::ptrdiff_t>(std::min<std::size_t>(2, in_flight_.size()));
  return std::any_of(in_flight_.end() - latest, in_flight_.end(),
                     [](const SubmissionPtr& each) { return each->batch.holds_orphan(); });
}

void Executor::retire() {
  heed_alarm();
  const auto is_complete = [this](const Place& place) { return planner_.is_complete(place); };
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
    lanes_[lane]->stream.forget(
        [&](std::uint64_t position) { return is_complete({static_cast<std::uint16_t>(lane), position}); });
  }
  for (; !in_flight_.empty() && std::ranges::all_of(in_flight_.front()->frontier, is_complete);
       in_flight_.pop_front()) {
    Submission& ended = *in_flight_.front();
    if (ended.receipt && !ended.receipt->unique()) {
      ended.receipt->submission = nullptr;
      ended.receipt->error = failures_.up_to(ended.number);
      ended.receipt->succeeded.store(!ended.receipt->error, std::memory_order_release);
      ended.receipt = {};
    }
    batches_in_flight_ -= ended.batches;
    ended.clear();
    if (spares_.size() < most_spares) spares_.push_back(std::move(in_flight_.front()));
  }
}

Executor::SubmissionPtr Executor::spare_submission() {
  if (spares_.empty()) return std::make_unique<Submission>();
  SubmissionPtr spare = std::move(spares_.back());
  spares_.pop_back();
  return spare;
}

}  // namespace braid::detail
