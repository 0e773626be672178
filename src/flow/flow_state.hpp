#pragma once

#include <exception>

#include "flow/executor.hpp"
#include "flow/recorder.hpp"
#include "flow/scratch.hpp"

namespace braid::detail {

/// The parts of a `Flow`. The executor and the scratch blocks are shared, as tickets and
/// temporaries may outlive it.
class FlowState final : public Counted {
 public:
  FlowState(DeviceState& device, const FlowSettings& settings)
      : executor_(make_ref<Executor>(device, settings)), recorder_(*executor_), scratch_(make_ref<Scratch>(device)) {}
  ~FlowState() override;

  Executor& executor() noexcept { return *executor_; }
  /// Throws `UsageError` on a thread that is in one of the flow's steps or callbacks, as `recorder` does.
  void refuse_own_code() const;
  Recorder& recorder() {
    if (OwnCode::is_running()) refuse_own_code();
    return recorder_;
  }
  Scratch& scratch() noexcept { return *scratch_; }

 private:
  Ref<Executor> executor_;
  Recorder recorder_;
  Ref<Scratch> scratch_;
  int exceptions_at_birth_ = std::uncaught_exceptions();
};

}  // namespace braid::detail
