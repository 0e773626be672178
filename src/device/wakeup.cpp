#include "device/wakeup.hpp"

#include <chrono>
#include <thread>

namespace braid::detail {
namespace {

/// About two wake-ups' worth.
constexpr std::chrono::microseconds spin_time{100};

template <class Predicate>
bool spin_until(const Predicate& satisfied) {
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  while (!satisfied()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    relax();
  }
  return true;
}

}  // namespace

void relax() noexcept {
#ifdef __x86_64__
  for (int i = 0; i < 16; ++i) __builtin_ia32_pause();
#endif
  std::this_thread::yield();
}

void Semaphore::post() {
  {
    const std::scoped_lock lock{mutex_};
    ++tokens_;
  }
  posted_.notify_one();
}

bool Semaphore::try_acquire() noexcept {
  int tokens = tokens_.load();
  while (tokens > 0) {
    if (tokens_.compare_exchange_weak(tokens, tokens - 1)) return true;
  }
  return false;
}

void Semaphore::acquire() {
  const auto acquired = [this] { return try_acquire(); };
  if (spin_until(acquired)) return;
  std::unique_lock lock{mutex_};
  posted_.wait(lock, acquired);
}

void Condition::notify_all() noexcept {
  ++notices_;
  notified_.notify_all();
}

void Condition::wait_for_notice(std::unique_lock<std::mutex>& lock) {
  const auto noticed = [this, seen = notices_.load()] { return notices_.load() != seen; };
  lock.unlock();
  spin_until(noticed);
  lock.lock();
  notified_.wait(lock, noticed);
}

}  // namespace braid::detail
