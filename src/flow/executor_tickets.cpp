#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>

#include "device/blame.hpp"
#include "flow/executor.hpp"

namespace braid::detail {
namespace {

/// Longer than an ordinary batch takes to issue.
constexpr std::chrono::milliseconds longest_wait_for_lock{1};

}  // namespace

void Executor::refuse_endless_wait(const Receipt& receipt) const {
  const OwnCode* own = OwnCode::running_for(this);
  if (own == nullptr || own->kind() != OwnCode::Kind::host_step || receipt.number < own->batch()) return;
  throw UsageError{std::string{"a host step waited on a ticket that stands for the step itself; "} +
                   (settings_.mode == Mode::shuffled ? "in shuffled mode, that includes the batches held with its own"
                                                     : "wait on an earlier batch's")};
}

/// Also starts the receipt's steps, if they were held. Unless `patient` it may give up, since the lock
/// is held for as long as an `on_stream` step, or a step in serial mode, takes to issue.
Lock Executor::lock_for(Receipt& receipt, bool patient) {
  if (const OwnCode* own = OwnCode::running_for(this); own != nullptr && own->kind() == OwnCode::Kind::stream_step)
    throw UsageError{"an on_stream step cannot use a ticket of its own flow; use a host step"};
  Lock lock = patient ? Lock{mutex_} : Lock{mutex_, std::try_to_lock};
  if (!lock) poll_until(std::chrono::steady_clock::now() + longest_wait_for_lock, [&] { return lock.try_lock(); });
  if (lock && receipt.submission != nullptr && receipt.submission == held_.get()) release_held({});
  return lock;
}

/// For steps that have ended, as the caller is about to learn.
std::exception_ptr Executor::outcome_of(const Receipt& receipt) {
  if (receipt.error && receipt.error == failures_.up_to(submissions_)) failure_reported_ = true;
  return receipt.error;
}

bool Executor::has_succeeded(const Receipt& receipt) {
  if (!receipt.succeeded.load(std::memory_order_acquire)) return false;
  ++waits_;
  return true;
}

void Executor::wait(Receipt& receipt) {
  if (has_succeeded(receipt)) return;
  Lock lock = lock_for(receipt);
  finish_waiting(lock, receipt);
}

void Executor::finish_waiting(Lock& lock, const Receipt& receipt) {
  refuse_endless_wait(receipt);
  if (receipt.submission != nullptr) await(lock, receipt.submission->frontier);
  ++waits_;
  if (const std::exception_ptr error = outcome_of(receipt)) std::rethrow_exception(error);
}

bool Executor::wait_until(Receipt& receipt, std::chrono::steady_clock::time_point deadline) {
  // While events are pending it asks only them, and leaves the lock to the thread that submits.
  std::vector<Ref<Snapshot>> events;
  bool has_events = false;
  std::exception_ptr error;
  const auto any_pending = [&] {
    if (error) return false;
    error = failure_of([&] {
      while (!events.empty() && device_->backend().query(events.back()->event())) events.pop_back();
    });
    return !error && !events.empty();
  };
  return poll_until(deadline, [&] {
    if (has_succeeded(receipt)) return true;
    if (any_pending()) return false;
    Lock lock = lock_for(receipt, false);
    if (!lock) return false;
    refuse_endless_wait(receipt);
    if (receipt.submission != nullptr && !has_events) {
      want_end(*receipt.submission);
      if (!reached(receipt.submission->frontier)) return false;
      events = events_at(receipt.submission->frontier);
      has_events = true;
      if (any_pending()) return false;
    }
    if (receipt.submission != nullptr && error) stop(std::move(error));
    // Asking the device again would queue behind other threads' calls, for some microseconds each time.
    if (receipt.submission != nullptr && !failures_.stopped()) {
      for (const Place& place : receipt.submission->frontier) planner_.note_complete(place);
    }
    finish_waiting(lock, receipt);
    return true;
  });
}

bool Executor::done(Receipt& receipt) {
  if (has_succeeded(receipt)) return true;
  Lock lock = lock_for(receipt, false);
  if (!lock) return false;
  if (receipt.submission != nullptr) poll_for(lock, *receipt.submission);
  if (receipt.submission != nullptr) return false;
  ++waits_;
  return true;
}

std::optional<std::vector<Ref<Snapshot>>> Executor::events_for(Receipt& receipt) {
  const Lock lock = lock_for(receipt);
  std::vector<Ref<Snapshot>> events;
  if (receipt.submission != nullptr) {
    want_end(*receipt.submission);
    if (!reached(receipt.submission->frontier) || may_raise_alarm(receipt.submission->number)) return std::nullopt;
    events = events_at(receipt.submission->frontier);
    if (failures_.any()) return std::nullopt;
  }
  if (receipt.error) return std::nullopt;
  return events;
}

void Executor::on_done(const Ref<Receipt>& receipt, const Callback<std::exception_ptr>& callback) {
  Lock lock = lock_for(*receipt);
  if (closed_) {
    lock.unlock();
    return callback(receipt->error);
  }
  if (receipt->submission != nullptr) want_end(*receipt->submission);
  if (!watcher_on_its_way_ && !in_callback_ && !is_watched(receipt->number)) {
    device_->helpers().run([self = Ref<Executor>{this}] { self->watch(); });
    watcher_on_its_way_ = true;
  }
  notices_.emplace(receipt->number, Notice{receipt, callback});
}

/// Whether a thread will wake no later than that batch ends.
bool Executor::is_watched(std::uint64_t number) const {
  return !watched_.empty() && std::ranges::min(watched_) <= number;
}

/// One thread serves all notices. A second comes only for a ticket older than the one being waited for.
void Executor::watch() {
  Lock lock{mutex_};
  watcher_on_its_way_ = false;
  while (!notices_.empty() && !in_callback_) {
    const std::uint64_t number = notices_.begin()->first;
    if (const Submission* pending = notices_.begin()->second.receipt->submission) {
      if (is_watched(number)) return;
      watched_.push_back(number);
      await(lock, pending->frontier);
      watched_.erase(std::ranges::find(watched_, number));
      continue;
    }

    auto notice = notices_.extract(notices_.begin());
    std::exception_ptr outcome = outcome_of(*notice.mapped().receipt);
    in_callback_ = true;
    lock.unlock();
    std::exception_ptr thrown;
    {
      // What the callback holds is destroyed in this scope too; that may be the flow itself.
      const OwnCode own{this, OwnCode::Kind::callback};
      thrown = failure_of(
          [&] { as_call("Ticket::on_done", {}, [&] { as_callable([&] { notice.mapped().callback(outcome); }); }); });
      outcome = nullptr;
      notice = {};
    }
    lock.lock();
    in_callback_ = false;
    if (thrown && closed_) {
      std::fputs("braid: a ticket's callback threw after its flow was destroyed\n", stderr);
    } else if (!callback_error_) {
      callback_error_ = std::move(thrown);
    }
    if (notices_.empty()) changed_.notify_all();
  }
}

void Executor::await_callbacks(Lock& lock) {
  changed_.wait(lock, [this] { return notices_.empty() && !in_callback_; });
}

}  // namespace braid::detail
