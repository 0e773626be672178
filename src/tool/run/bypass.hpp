#pragma once

#include <atomic>
#include <cstdint>

#include "tool/run/calls.hpp"
#include "tool/run/settings.hpp"
#include "tool/run/staging.hpp"

namespace braid::shim {

/// Lets work and waits reach the driver with no lock and no look at their arguments, while the program waits after
/// every few operations. The queue is empty for as long as it is open; one lock guards that, and its opening and
/// closing.
class Bypass {
 public:
  /// Any thread may ask. Threads that race miscount the run, which only moves the moment of closing.
  bool takes(const Entry& entry, const Arguments& arguments) {
    if (!is_open()) return false;
    const Kind kind = entry.kind;
    // It may be work or a wait, and only its memory tells.
    if (kind == Kind::copy) return false;
    if (is_queueable(kind)) return counts_work();
    if (kind == Kind::event_query) return true;
    if (leaves_work_alone(kind)) return false;
    end_run();
    return only_waits(kind) || (may_be_staged(kind) && !LongCopy::of(entry, arguments));
  }
  void end_run() { in_run_.store(0, std::memory_order_relaxed); }

  [[nodiscard]] bool is_open() const { return is_open_.load(std::memory_order_acquire); }
  void open() {
    end_run();
    is_open_.store(true, std::memory_order_release);
  }
  /// Gives the work that it has taken since the last call.
  std::uint64_t close() {
    is_open_ = false;
    return work_.exchange(0);
  }

 private:
  bool counts_work() {
    const unsigned count = in_run_.load(std::memory_order_relaxed) + 1;
    if (count >= policy::min_run) return false;
    in_run_.store(count, std::memory_order_relaxed);
    work_.fetch_add(1, std::memory_order_relaxed);
    return true;
  }

  std::atomic<bool> is_open_ = false;
  std::atomic<unsigned> in_run_ = 0;
  std::atomic<std::uint64_t> work_ = 0;
};

}  // namespace braid::shim
