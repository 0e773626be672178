#include "tool/run/queue.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "base/blame.hpp"
#include "base/threads.hpp"
#include "base/wakeup.hpp"
#include "tool/run/captures.hpp"
#include "tool/run/threads.hpp"

namespace braid::shim {
namespace {

using Clock = std::chrono::steady_clock;

/// For some microseconds it makes no system call, since that would take longer than the launch that it waits for.
template <class Predicate>
bool spin_briefly(const Predicate& satisfied) {
  constexpr int pauses = 512;
  for (int i = 0; i < pauses; ++i) {
    if (satisfied()) return true;
    __builtin_ia32_pause();
  }
  return false;
}

void prefetch_to_write(const void* begin, std::size_t bytes) {
  constexpr Word line = 64;
  const auto first = reinterpret_cast<Word>(begin);
  // The builtin gives this instruction only to a build for particular CPUs.
  for (Word at = first & ~(line - 1); at < first + bytes; at += line) asm("prefetchw (%0)" : : "r"(at));
}

}  // namespace

Queue::Queue(const Driver& driver, bool uses_graphs, bool graphs_must_be_earned)
    : driver_(driver), writer_(driver), chains_(driver, graphs_must_be_earned), uses_graphs_(uses_graphs) {
  const NoSignals no_signals;
  detail::start_thread([this] { serve(); });
}

bool Queue::is_ready() {
  if (is_running_.load(std::memory_order_relaxed)) return true;
  wake();
  return false;
}

void Queue::wake() {
  if (!may_sleep_) return;
  may_sleep_ = false;
  may_sleep_.notify_one();
}

bool Queue::knows_issued(std::uint64_t count) {
  if (known_issued_ < count) known_issued_ = issued_;
  return known_issued_ >= count;
}

std::uint64_t Queue::count_that_makes_room() {
  const std::uint64_t next = known_pushed_ + 1;
  return next <= policy::queue_slots || knows_issued(next - policy::queue_slots) ? 0 : next - policy::queue_slots;
}

bool Queue::takes(const Source& source) {
  const std::uint64_t all = known_pushed_;
  return knows_issued(std::min(source.thread == latest_.thread ? same_thread_since_ : all,
                               source.stream == latest_.stream ? same_stream_since_ : all));
}

std::uint64_t Queue::push(const Source& source) {
  const std::uint64_t count = known_pushed_ = ++pushed_;
  if (source.thread != latest_.thread) same_thread_since_ = count - 1;
  if (source.stream != latest_.stream) same_stream_since_ = count - 1;
  latest_ = source;
  // The thread looks at the count once more after it has said that it may sleep.
  wake();
  // The thread's core has read these a lap ago. Claiming them now spares the next pushes that wait.
  prefetch_to_write(&slot(count + 1), sizeof(Op));
  prefetch_to_write(slot(count).arguments.data(), slot(count).arguments.size());
  return count;
}

void Queue::drain() const {
  detail::poll_until(Clock::time_point::max(), [&, all = count()] { return has_issued(all); });
}

bool Queue::wait_briefly(std::uint64_t count) const {
  const auto is_done = [&] { return has_issued(count); };
  return spin_briefly(is_done) || detail::poll_until(Clock::now() + (policy::stall_time / 10), is_done);
}

bool Queue::holds(cu::Handle stream) {
  for (std::uint64_t position = issued_; position < pushed_; ++position) {
    if (slot(position).reach().stream == stream) return true;
  }
  return false;
}

bool Queue::is_stalled() {
  const std::uint64_t position = issued_;
  if (position == known_pushed_) return false;
  const Clock::time_point now = Clock::now();
  if (std::exchange(seen_at_, position) != position) seen_since_ = now;
  return now - seen_since_ >= policy::stall_time;
}

bool Queue::clear_way(const Reach& call) {
  if (call.stream == all_streams) return false;
  is_choosing_overtakers_ = true;
  const std::uint64_t first = issued_;
  std::vector<Reach> backlog;
  for (std::uint64_t position = first; position < known_pushed_; ++position) backlog.push_back(slot(position).reach());
  std::vector<Op*> ops;
  for (const std::size_t index : predecessors(driver_, backlog, call)) ops.push_back(&slot(first + index));
  // The thread may be issuing more than the first op, but only of the same stream.
  const auto is_free = [&](const Op* op) { return op != &slot(first) && op->turn == Op::Turn::in_order; };
  if (!ops.empty() && std::ranges::all_of(ops, is_free)) overtake(ops);
  is_choosing_overtakers_ = false;
  return ops.empty();
}

/// Not in the caller's thread, since their stream may be full too, and a query must not block.
void Queue::overtake(const std::vector<Op*>& ops) {
  const auto issue_all = [this, ops, context = context_] {
    const Inside inside;
    const RelaxedCapture relaxed{driver_};
    if (const cu::Result result = driver_.set_context(context); result != cu::success) failure_ = result;
    OpWriter writer{driver_};
    for (Op* op : ops) {
      issue_or_fail(writer, *op);
      op->turn = Op::Turn::overtook;
    }
  };
  for (Op* op : ops) op->turn = Op::Turn::overtaking;
  const NoSignals no_signals;
  if (!detail::failure_of([&] { detail::start_thread(issue_all); })) return;
  for (Op* op : ops) op->turn = Op::Turn::in_order;
}

void Queue::use_context(cu::Handle context) { new_context_ = context_ = context; }

void Queue::forget_graphs(std::optional<cu::Handle> stream) {
  if (has_issued(known_pushed_)) {
    chains_.forget(stream);
  } else {
    has_stale_graphs_ = true;
  }
}

void Queue::stop_graphs() {
  forget_graphs();
  uses_graphs_ = false;
}

void Queue::serve() {
  const Inside inside;
  // The program may begin a capture while the queue is stalled.
  const RelaxedCapture relaxed{driver_};
  is_running_ = true;
  for (std::uint64_t issued = 0;;) {
    const std::uint64_t end = await_ops(issued);
    issued += issue(issued, end);
    issued_ = issued;
    while (is_choosing_overtakers_) detail::relax();
  }
}

std::uint64_t Queue::await_ops(std::uint64_t issued) {
  const auto has_ops = [&] { return pushed_ != issued; };
  while (!spin_briefly(has_ops) && !detail::poll_until(Clock::now() + detail::spin_time, has_ops)) {
    is_running_ = false;
    may_sleep_ = true;
    if (!has_ops()) may_sleep_.wait(true);
    may_sleep_ = false;
    is_running_ = true;
  }
  return pushed_;
}

/// Gives the number that it took.
std::size_t Queue::issue(std::uint64_t first, std::uint64_t end) {
  if (new_context_ != 0 && failure_ == cu::success) failure_ = driver_.set_context(std::exchange(new_context_, 0));
  if (first < timed_until_) chains_.note_timing_event();
  if (std::atomic<Op::Turn>& turn = slot(first).turn; turn != Op::Turn::in_order) {
    detail::poll_until(Clock::time_point::max(), [&] { return turn == Op::Turn::overtook; });
    turn = Op::Turn::in_order;
    return 1;
  }
  if (failure_ != cu::success) return 1;
  if (has_stale_graphs_ && has_stale_graphs_.exchange(false)) chains_.forget();

  std::array<const Op*, policy::max_chain> backlog{};
  std::size_t count = 0;
  for (; uses_graphs_ && count < backlog.size() && first + count < end; ++count) {
    const Op& op = slot(first + count);
    if (!op.fits_in_graph() || op.stream != slot(first).stream) break;
    backlog.at(count) = &op;
  }
  if (const std::size_t launched = count >= policy::min_chain ? chains_.launch({backlog.data(), count}) : 0) {
    kernels_in_graphs_ += launched;
    return launched;
  }
  issue_or_fail(writer_, slot(first));
  return 1;
}

void Queue::issue_or_fail(OpWriter& writer, const Op& op) {
  if (failure_ != cu::success) return;
  if (const cu::Result result = writer.issue(op); result != cu::success) failure_ = result;
}

}  // namespace braid::shim
