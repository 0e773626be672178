#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tool/run/chains.hpp"
#include "tool/run/op.hpp"
#include "tool/run/source.hpp"

namespace braid::shim {

/// Calls that have returned to the program, and the thread that issues them in their order. It needs no further call
/// to do so. It lasts as long as the process.
///
/// One thread at a time may use it, but any may call the `const` functions.
class Queue {
 public:
  /// Throws if the thread cannot be started.
  Queue(const Driver& driver, bool uses_graphs, bool graphs_must_be_earned);

  /// Whether the thread would take an op at once. If not, it is woken: that takes as long as many launches.
  bool is_ready();
  /// 0 if there is room for an op, and otherwise the count to wait for.
  std::uint64_t count_that_makes_room();
  /// A launch into a full stream holds up all behind it. Without braid it would hold up only its thread and its stream,
  /// and another may be about to free that stream. So an op may only follow its own thread's, or its own stream's.
  bool takes(const Source& source);
  /// There is room, and it takes the op's source.
  Op& next_slot() { return slot(known_pushed_); }
  /// Hands over that slot, and gives the number of ops so far.
  std::uint64_t push(const Source& source);

  /// Waits until the driver has had so many ops, but for much less time than makes a stall.
  [[nodiscard]] bool wait_briefly(std::uint64_t count) const;
  /// Waits until it has had all so far.
  void drain() const;
  [[nodiscard]] std::uint64_t count() const { return pushed_; }
  [[nodiscard]] bool has_issued(std::uint64_t count) const { return issued_.load(std::memory_order_acquire) >= count; }
  /// The first error of an op. Those after it are dropped, as after a fault.
  [[nodiscard]] cu::Result failure() const { return failure_; }
  [[nodiscard]] std::uint64_t kernels_in_graphs() const { return kernels_in_graphs_; }

  /// Whether an op that the driver has yet to get is in that stream.
  bool holds(cu::Handle stream);
  /// Whether the driver has kept the thread in one call for long. Only the time since it was first asked counts.
  bool is_stalled();
  /// Whether the driver has had every op that such a call must follow. If not, and none of those follows the op that
  /// the thread is at, a new thread issues them.
  bool clear_way(const Reach& call);

  /// A timing event is recorded after all ops so far, or by the next.
  void note_timing_event() { timed_until_ = known_pushed_ + 1; }

  /// With no stream, it is empty.
  void forget_graphs(std::optional<cu::Handle> stream = std::nullopt);
  // It is empty.
  void use_context(cu::Handle context);
  void stop_graphs();

 private:
  [[noreturn]] void serve();
  std::uint64_t await_ops(std::uint64_t issued);
  std::size_t issue(std::uint64_t first, std::uint64_t end);
  void overtake(const std::vector<Op*>& ops);
  void issue_or_fail(OpWriter& writer, const Op& op);
  void wake();
  bool knows_issued(std::uint64_t count);
  Op& slot(std::uint64_t position) { return slots_[position % policy::queue_slots]; }

  std::vector<Op> slots_{policy::queue_slots};
  std::atomic<cu::Result> failure_ = cu::success;
  std::atomic<bool> is_running_ = false;
  std::atomic<bool> may_sleep_ = false;
  /// While it is set, the thread begins no op but the first that is not issued.
  std::atomic<bool> is_choosing_overtakers_ = false;
  std::atomic<bool> has_stale_graphs_ = false;
  /// The ops before this count earn no graph.
  std::atomic<std::uint64_t> timed_until_ = 0;
  /// The pusher's latest sight of the two counts, whose cache lines it would otherwise fetch for each op.
  alignas(64) std::uint64_t known_issued_ = 0;
  std::uint64_t known_pushed_ = 0;
  /// The latest op's, and the counts since which all have had its thread and its stream.
  Source latest_;
  std::uint64_t same_thread_since_ = 0;
  std::uint64_t same_stream_since_ = 0;
  cu::Handle context_ = 0;
  /// The op that `is_stalled` last found the thread at, and when it first did.
  std::uint64_t seen_at_ = UINT64_MAX;
  std::chrono::steady_clock::time_point seen_since_;
  alignas(64) std::atomic<std::uint64_t> pushed_ = 0;
  alignas(64) std::atomic<std::uint64_t> issued_ = 0;

  // The thread's own, except while the queue is empty.
  alignas(64) const Driver& driver_;
  OpWriter writer_;
  Chains chains_;
  bool uses_graphs_;
  cu::Handle new_context_ = 0;
  std::atomic<std::uint64_t> kernels_in_graphs_ = 0;
};

}  // namespace braid::shim
