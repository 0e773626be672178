#pragma once

#include <chrono>
#include <exception>
#include <vector>

#include "base/recycled.hpp"
#include "flow/run/issuer.hpp"

namespace braid::detail {

/// Starts each task as soon as the steps on braid's threads that it follows have ended: on the submitting thread if
/// they have, else on the thread that ends the last of them. So no stream ever waits for the host.
class Dispatcher {
 public:
  Dispatcher(RunState& state, Issuer& issuer) : state_(state), issuer_(issuer) {}

  /// For a submission that has been planned.
  void dispatch(Submission& submission);
  /// After steps that may write pinned memory have been issued, since the caller may go on to upload that memory.
  void inform_legacy_stream();

 private:
  using Time = std::chrono::steady_clock::time_point;

  /// A host step that has a thread.
  struct OnHost {
    std::uint16_t lane;
    std::uint64_t batch;
    /// Whether it began by waiting for the device.
    bool waits;
  };

  void follow_default_stream(Submission& submission);
  [[nodiscard]] bool may_start(const Task& task) const;
  void start(const Task& task);
  void start_in_stream(const Task& task);
  void start_on_host(const Task& task);
  void start_unblocked();

  // These are called on one of braid's threads, without the lock.
  void run_on_host(const Task& task, const std::vector<Ref<Snapshot>>& after, bool is_skipped);
  bool alarm_rules_out(const Task& task);
  void finish_on_host(const Task& task, std::exception_ptr error, Time started);

  RunState& state_;
  Issuer& issuer_;
  /// By lane, as far as any has had to wait.
  std::vector<Queue<Task>> blocked_;
  std::size_t blocked_count_ = 0;
  std::vector<OnHost> on_host_;
};

}  // namespace braid::detail
