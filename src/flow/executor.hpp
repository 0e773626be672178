#pragma once

#include <atomic>
#include <braid/callback.hpp>
#include <chrono>
#include <cstdint>
#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "device/device_state.hpp"
#include "device/wakeup.hpp"
#include "flow/alarm_box.hpp"
#include "flow/batch.hpp"
#include "flow/failures.hpp"
#include "flow/graph/cache.hpp"
#include "flow/lane_stream.hpp"
#include "flow/own_code.hpp"
#include "flow/planner.hpp"
#include "flow/settings.hpp"
#include "flow/stage_clock.hpp"

namespace braid::detail {

class Executor;
struct Submission;

/// What tickets share. The executor's lock guards it.
class Receipt final : public Counted {
 public:
  Ref<Executor> executor;
  /// Null once the steps have ended; `error` then says how.
  Submission* submission = nullptr;
  /// The submission's; the largest there is while it is held.
  std::uint64_t number = 0;
  std::exception_ptr error;
  /// Set last of all, when they have ended without an error; it may be read without the lock.
  std::atomic<bool> succeeded = false;
};

/// A batch on its way: it stays whole until all its steps have ended, and is then reused.
struct Submission {
  Batch batch;
  /// The fixed batch that it replays, if any.
  FixedId fixed;
  /// Whether it is braid's own and not the caller's.
  bool is_own = false;
  /// How many of the caller's batches it is: none if it is empty, and several if they were held.
  std::size_t batches = 0;
  /// What was planned instead of the batch, if it has graphs.
  Outline outline;
  std::size_t graphs_left = 0;
  Outcome outcome = Outcome::not_in_graph;

  Plan plan;
  std::uint64_t number = 0;
  /// The ends of the lanes that were busy once it was planned.
  std::vector<Place> frontier;
  bool frontier_wanted = false;
  Ref<Receipt> receipt;

  void clear() noexcept {
    batch.clear();
    outline.clear();
    is_own = frontier_wanted = false;
    fixed = {};
    batches = 0;
  }
};

/// Runs a flow's batches. A step is issued as soon as the host-side steps that it follows have
/// ended: by the submitting thread if they have, else by the thread that ends the last of them.
/// So no stream ever waits for the host. Every call is thread-safe.
class Executor final : public Counted {
 public:
  using SubmissionPtr = std::unique_ptr<Submission>;

  Executor(DeviceState& device, const FlowSettings& settings);

  [[nodiscard]] DeviceState& device() const noexcept { return *device_; }
  [[nodiscard]] const FlowSettings& settings() const noexcept { return settings_; }
  /// Changes whenever the caller may have learnt that steps have ended.
  [[nodiscard]] std::uint64_t waits() const noexcept { return waits_.load(std::memory_order_relaxed); }

  /// Where steps report a key out of range. Only the thread that records steps may ask.
  Alarm* alarm_address();

  /// Takes over a pooled stream with work in it, which every step then follows. Only a new flow may.
  void continue_in(NativeStream stream);

  // Each of these first submits `open`, and leaves an empty submission in its place.
  Ref<Receipt> submit(SubmissionPtr& open);
  /// Null, with nothing submitted, where `submit` would wait for room.
  Ref<Receipt> try_submit(SubmissionPtr& open);
  void wait(SubmissionPtr& open);
  void wait_for(SubmissionPtr& open, const Declared& access);
  void hand_over(SubmissionPtr& open, NativeStream stream);
  /// Waits, and lets go of streams and storage. Returns a failure that nothing has thrown yet.
  std::exception_ptr close(SubmissionPtr& open);

  void wait(Receipt& receipt);
  bool wait_until(Receipt& receipt, std::chrono::steady_clock::time_point deadline);
  bool done(Receipt& receipt);
  void on_done(const Ref<Receipt>& receipt, const Callback<std::exception_ptr>& callback);
  /// Events that stand for the receipt's steps, unless some have failed or depend on the host.
  std::optional<std::vector<Ref<Snapshot>>> events_for(Receipt& receipt);

  /// A copy, for looking at a plan without committing to it.
  Planner planner();
  GraphStats stats();

 private:
  struct Task {
    Submission* submission;
    const PlannedStep* planned;

    [[nodiscard]] bool outlined() const { return !submission->outline.items.empty(); }
    /// The step in the batch; a piece's first.
    [[nodiscard]] std::uint32_t index() const {
      return outlined() ? submission->outline.items[planned->step].step : planned->step;
    }
    [[nodiscard]] GraphPiece* piece() const {
      return outlined() ? submission->outline.items[planned->step].piece.get() : nullptr;
    }
    [[nodiscard]] std::vector<std::uint32_t> steps() const {
      return piece() != nullptr ? piece()->steps() : std::vector{index()};
    }
    [[nodiscard]] const Step& step() const { return submission->batch[index()]; }
    [[nodiscard]] StepNumber number() const { return {submission->number, index()}; }
    [[nodiscard]] std::span<const Place> waits() const { return submission->plan.waits_of(*planned); }
  };

  struct Lane {
    Lane(DeviceState& device, LaneKind kind, int priority, LaneStream* lender)
        : in_stream(is_stream(kind)), stream(device, priority, lender) {}

    bool in_stream;
    /// Whether a host-side step is under way.
    bool running = false;
    LaneStream stream;
    std::deque<Task> blocked;
  };

  /// A host step that has a thread.
  struct OnHost {
    std::uint16_t lane;
    std::uint64_t batch;
    /// Whether it began by waiting for the device.
    bool waits;
  };

  struct Notice {
    Ref<Receipt> receipt;
    Callback<std::exception_ptr> callback;
  };

  /// What the caller does after a submission, which decides where events are worth recording.
  struct Sequel {
    bool more_follow = true;
    const Declared* awaited = nullptr;
  };

  // executor.cpp: from a batch to the device.
  Ref<Receipt> accept(SubmissionPtr& open, const Sequel& sequel);
  void flush(Lock& lock, SubmissionPtr& open, const Sequel& sequel);
  void release_held(const Sequel& sequel);
  void follow_default_stream();
  void dispatch(SubmissionPtr submission, const Sequel& sequel);
  void add_lanes();
  void want(std::span<const Place> places);
  void want_end(Submission& submission);
  [[nodiscard]] bool reached(std::span<const Place> places) const;
  std::vector<Ref<Snapshot>> events_at(std::span<const Place> places);
  [[nodiscard]] bool may_start(const Task& task) const;
  void start(const Task& task);
  void start_in_stream(const Task& task);
  void start_on_host(const Task& task);
  void finish_on_host(const Task& task, std::exception_ptr error, StageClock::Clock::time_point started);
  void start_unblocked();
  void fail(const Submission& submission, std::uint32_t index, std::exception_ptr error);
  void stop(std::exception_ptr error);
  template <class F>
  void unless_stopped(const F& work);

  // executor_graphs.cpp: steps in a stream, as graphs or one by one.
  void expect_model(Submission& open) const;
  void choose_graphs(Submission& submission);
  void issue(const Task& task, NativeStream stream);
  void issue(Submission& submission, std::uint32_t index, NativeStream stream);
  bool launch_piece(Submission& submission, GraphPiece* piece, const Batch& batch, NativeStream stream);
  void loop_on_host(const Loop& loop, NativeStream stream);

  // executor_alarm.cpp: steps that fail on the device, after their dependants were issued.
  void heed_alarm();
  bool alarm_rules_out(const Task& task);
  [[nodiscard]] bool has_started(const Place& place) const;
  [[nodiscard]] bool may_raise_alarm(std::uint64_t up_to_batch) const;

  // executor_waits.cpp: learning that steps have ended.
  [[nodiscard]] std::vector<Place> frontier(std::vector<Place> storage = {}) const;
  [[nodiscard]] bool may_bounce(const Batch& batch) const;
  void await(Lock& lock, std::vector<Place> places);
  void settle(Lock& lock, const std::vector<Place>& places);
  void throw_any_failure(Lock& lock);
  void poll();
  void poll_for(Lock& lock, Submission& submission);
  void make_room(Lock& lock);
  void keep_pace(Lock& lock, bool may_wait = true);
  [[nodiscard]] Submission* too_far_behind() const;
  [[nodiscard]] bool newly_holds_orphan() const;
  void retire();
  SubmissionPtr spare_submission();

  // executor_tickets.cpp: what tickets ask for.
  Lock lock_for(Receipt& receipt, bool patient = true);
  void refuse_endless_wait(const Receipt& receipt) const;
  bool has_succeeded(const Receipt& receipt);
  void finish_waiting(Lock& lock, const Receipt& receipt);
  std::exception_ptr outcome_of(const Receipt& receipt);
  [[nodiscard]] bool is_watched(std::uint64_t number) const;
  void watch();
  void await_callbacks(Lock& lock);

  DeviceState* device_;
  FlowSettings settings_;
  std::atomic<std::uint64_t> waits_ = 1;

  SpinningMutex mutex_;
  Condition changed_;
  Planner planner_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::size_t blocked_tasks_ = 0;
  std::vector<OnHost> on_host_;
  Queue<SubmissionPtr> in_flight_;
  std::size_t batches_in_flight_ = 0;
  std::vector<SubmissionPtr> spares_;
  std::uint64_t submissions_ = 0;
  Failures failures_;
  AlarmBox alarm_;
  bool failure_reported_ = false;
  std::uint64_t default_stream_followed_at_ = 0;
  std::size_t work_since_poll_ = 0;
  std::vector<Place> scratch_;
  /// Made at the first batch that may use it.
  std::unique_ptr<GraphCache> graphs_;
  std::uint64_t batches_without_graphs_ = 0;

  /// Callbacks by their tickets' numbers, and the numbers that threads are waiting for on their behalf.
  std::multimap<std::uint64_t, Notice> notices_;
  std::vector<std::uint64_t> watched_;
  bool watcher_on_its_way_ = false;
  bool in_callback_ = false;
  std::exception_ptr callback_error_;
  bool closed_ = false;

  /// In shuffled mode: the batches that are held back to be shuffled together.
  SubmissionPtr held_;
  std::unique_ptr<std::mt19937_64> random_;
};

/// A step that makes all later ones wait for `snapshot`, which must outlive its recording.
Step gate_step(ArgumentList<Ref<Snapshot>>& snapshot, const Origin& origin);

/// After a failure of the device itself, further calls could only fail or mislead.
template <class F>
void Executor::unless_stopped(const F& work) {
  if (failures_.stopped()) return;
  try {
    work();
  } catch (...) {
    stop(std::current_exception());
  }
}

}  // namespace braid::detail
