#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>

#include "device/wakeup.hpp"

namespace braid::detail {

/// Threads for tasks that may block: a task never queues behind another, so there are as many
/// threads as tasks were ever running at once. They last as long as the process, and so must this.
class Helpers {
 public:
  /// `task` must not throw.
  void run(std::function<void()> task);

 private:
  [[noreturn]] void serve();

  SpinningMutex mutex_;
  std::deque<std::function<void()>> tasks_;
  std::size_t idle_ = 0;
  Semaphore available_;
};

}  // namespace braid::detail
