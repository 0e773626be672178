#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "tool/run/process.hpp"

namespace braid::shim {

/// Routes each of a process's calls by its kind. The driver sees all work in the order in which the calls returned;
/// or, once the queue has stalled, in every order that CUDA promises.
class Dispatcher {
 public:
  /// This process's, which lasts as long as it does. A forked child gets its own.
  static Dispatcher& of(const Driver& driver);

  /// Thread-safe.
  Outcome dispatch(const Entry& entry, const Arguments& arguments);
  /// From now on, all calls go to the driver as they are. Thread-safe.
  void step_aside(const std::string& why);

 private:
  explicit Dispatcher(const Driver& driver);
  static void at_exit();

  Process process_;
  /// The work since it became clear that there would be no queue.
  std::atomic<std::uint64_t> passed_ = 0;
};

}  // namespace braid::shim
