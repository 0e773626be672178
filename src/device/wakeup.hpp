// Waiting that spins briefly before it sleeps: waking a sleeping thread takes tens of
// microseconds, longer than many of the steps waited for.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace braid::detail {

/// A pause of about a microsecond that leaves the core to others.
void relax() noexcept;

class Semaphore {
 public:
  void post();
  void acquire();

 private:
  bool try_acquire() noexcept;

  std::atomic<int> tokens_ = 0;
  std::mutex mutex_;
  std::condition_variable posted_;
};

/// A condition variable; both calls need the lock held.
class Condition {
 public:
  void notify_all() noexcept;

  template <class Predicate>
  void wait(std::unique_lock<std::mutex>& lock, const Predicate& satisfied) {
    while (!satisfied()) wait_for_notice(lock);
  }

 private:
  void wait_for_notice(std::unique_lock<std::mutex>& lock);

  std::atomic<std::uint64_t> notices_ = 0;
  std::condition_variable notified_;
};

}  // namespace braid::detail
