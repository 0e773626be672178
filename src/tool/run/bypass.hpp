#pragma once

#include <atomic>
#include <cstdint>

#include "tool/run/calls.hpp"
#include "tool/run/settings.hpp"
#include "tool/run/staging.hpp"

namespace braid::shim {

/// Lets work and waits reach the driver with no lock and no look at their arguments, while nothing would be queued
/// anyway. The queue is empty for as long as it is open; one lock guards that, and its opening and closing.
class Bypass {
 public:
  /// With short runs it takes work until a run is long. In a rest it takes a fixed count.
  enum class Cause : std::uint8_t { none, short_runs, rest };

  /// Any thread may ask. Threads that race miscount the run, which only moves the moment of closing.
  bool takes(const Entry& entry, const Arguments& arguments) {
    const Cause now = cause();
    if (now == Cause::none) return false;
    const Kind kind = entry.kind;
    // It may be work or a wait, and only its memory tells. In a rest, it counts as work.
    if (kind == Kind::copy && (now != Cause::rest || LongCopy::of(entry, arguments))) return false;
    if (is_queueable(kind)) return counts_work(now == Cause::rest ? policy::work_for_each_look : policy::min_run);
    if (kind == Kind::event_query) return true;
    if (leaves_work_alone(kind)) return false;
    end_run();
    return only_waits(kind) || (may_be_staged(kind) && !LongCopy::of(entry, arguments));
  }
  void end_run() {
    if (cause() == Cause::short_runs) in_run_.store(0, std::memory_order_relaxed);
  }

  [[nodiscard]] Cause cause() const { return cause_.load(std::memory_order_acquire); }
  [[nodiscard]] bool is_open() const { return cause() != Cause::none; }
  void open(Cause cause) {
    in_run_.store(0, std::memory_order_relaxed);
    cause_.store(cause, std::memory_order_release);
  }
  /// Gives the work that it has taken since the last call.
  std::uint64_t close() {
    cause_ = Cause::none;
    return work_.exchange(0);
  }

 private:
  bool counts_work(unsigned limit) {
    const unsigned count = in_run_.load(std::memory_order_relaxed) + 1;
    if (count >= limit) return false;
    in_run_.store(count, std::memory_order_relaxed);
    work_.fetch_add(1, std::memory_order_relaxed);
    return true;
  }

  std::atomic<Cause> cause_ = Cause::none;
  std::atomic<unsigned> in_run_ = 0;
  std::atomic<std::uint64_t> work_ = 0;
};

}  // namespace braid::shim
