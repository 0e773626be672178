// Lets a program clean up before Ctrl-C ends it.
#pragma once

#include <array>
#include <atomic>
#include <braid/error.hpp>
#include <braid/pipeline.hpp>
#include <csignal>

namespace example {

/// While this lives, a signal that would end the program requests a cancellation. The signal takes effect when this is
/// destroyed, and so after the clean-up of whatever was declared later. One at a time.
class Interruption {
 public:
  Interruption() {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      before_[i] = std::signal(numbers[i], on_signal);
      if (before_[i] == SIG_IGN) std::signal(numbers[i], SIG_IGN);  // as under nohup
    }
  }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() {
    for (std::size_t i = 0; i < numbers.size(); ++i) std::signal(numbers[i], before_[i]);
    if (came != 0) std::raise(came);
  }

  /// For a pipeline's options.
  static const braid::Cancellation* cancellation() { return &request; }
  /// For a long loop of the program's own.
  static void check() {
    if (request.requested()) throw braid::Cancelled{"interrupted"};
  }

 private:
  static void on_signal(int number) {
    came = number;
    request.request();
  }

  static constexpr std::array numbers = {SIGHUP, SIGINT, SIGTERM};
  static inline std::atomic<int> came = 0;
  static inline braid::Cancellation request;
  std::array<void (*)(int), numbers.size()> before_{};
};

}  // namespace example
