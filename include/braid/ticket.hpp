#pragma once

#include <braid/detail/ref.hpp>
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

  /// Whether `wait` would return or throw at once.
  [[nodiscard]] bool done() const;
  /// Waits for those steps, and throws if one failed or was skipped. The flow's next wait throws
  /// too: only that lets steps use the affected memory again.
  void wait() const;

 private:
  friend detail::Core;
  explicit Ticket(detail::Ref<detail::Receipt> receipt) noexcept : state_(std::move(receipt)) {}

  detail::Ref<detail::Receipt> state_;
};

}  // namespace braid
