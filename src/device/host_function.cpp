#include "device/host_function.hpp"

#include <utility>

#include "device/blame.hpp"

namespace braid::detail {

void HostFunction::run() noexcept {
  std::exception_ptr error =
      failure_of([this] { as_call("host function", where_, [this] { as_callable(function_); }); });
  if (!error) return;
  const std::scoped_lock lock{mutex_};
  const std::scoped_lock slot_lock{slot_->mutex};
  if (!slot_->error) slot_->error = std::move(error);
}

void HostFunction::report_to(std::shared_ptr<FailureSlot> slot) {
  const std::scoped_lock lock{mutex_};
  slot_ = std::move(slot);
}

}  // namespace braid::detail
