#include "device/helpers.hpp"

#include <thread>
#include <utility>

namespace braid::detail {

void Helpers::run(std::function<void()> task) {
  {
    const std::scoped_lock lock{mutex_};
    if (idle_ == 0) {
      std::thread{[this] { serve(); }}.detach();
    } else {
      --idle_;
    }
    tasks_.push_back(std::move(task));
  }
  available_.post();
}

void Helpers::serve() {
  for (;;) {
    available_.acquire();
    std::unique_lock lock{mutex_};
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    ++idle_;
  }
}

}  // namespace braid::detail
