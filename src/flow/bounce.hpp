#pragma once

#include <vector>

#include "device/device_state.hpp"
#include "flow/batch.hpp"
#include "flow/failures.hpp"
#include "flow/planner.hpp"

namespace braid::detail {

/// Stages a batch's short copies of ordinary memory on the thread that is about to wait for it. They become copies of
/// pinned memory, so nothing is handed from thread to thread, and they can join a graph.
class Bounce {
 public:
  /// Reads the uploads' sources and rewrites the copies; or, unless that suits them all, does nothing.
  void take_over(DeviceState& device, Batch& batch, Planner& planner);
  /// Once the batch has ended: writes the downloads that no failure has ruled out.
  void deliver(const Failures& failures) const;

 private:
  struct Copy {
    Region pinned;
    Region ordinary;
  };

  Ref<Allocation> pinned_;
  std::vector<Copy> uploads_;
  std::vector<Copy> downloads_;
};

}  // namespace braid::detail
