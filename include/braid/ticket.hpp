#pragma once

#include <braid/callback.hpp>
#include <braid/detail/ref.hpp>
#include <exception>
#include <utility>

namespace braid {

namespace detail {
class Receipt;
}  // namespace detail

/// Stands for everything that a flow had submitted when it gave the ticket. Any thread may use it,
/// and it may outlive the flow. A default ticket is done.
class Ticket {
 public:
  Ticket() = default;

  /// Whether `wait` would return or throw at once. It may say no while another thread is long busy in the flow.
  [[nodiscard]] bool done() const;
  /// Waits for those steps, and throws if one failed or was skipped. The flow's next wait throws
  /// too: only that lets steps use the affected memory again. From a step that the ticket itself stands for, it throws
  /// `UsageError`.
  void wait() const;
  /// As `wait`, but it gives up after a `std::chrono` duration. Returns whether the steps have ended.
  template <class Duration, class Period = typename Duration::period>
  [[nodiscard]] bool wait_for(Duration timeout) const {
    return wait_seconds(static_cast<double>(timeout.count()) * Period::num / Period::den);
  }

  /// Calls `callback(failure)` once the steps have ended; `failure` is null, or what `wait` would throw.
  ///
  /// A flow's callbacks run one at a time on one of braid's threads, in the order of their tickets, and
  /// delay no step. They may call CUDA, tickets and other flows, but not this flow, whose `wait()` and
  /// destructor wait for them. If one throws, that `wait()` throws `CallableError`. With a default
  /// ticket, or once the flow is destroyed, the callback is called here and now.
  void on_done(const Callback<std::exception_ptr>& callback) const;

 private:
  friend detail::Core;
  explicit Ticket(detail::Ref<detail::Receipt> receipt) noexcept : state_(std::move(receipt)) {}
  [[nodiscard]] bool wait_seconds(double timeout) const;

  detail::Ref<detail::Receipt> state_;
};

}  // namespace braid
