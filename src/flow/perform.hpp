// What each kind of step does when its turn comes.
#pragma once

#include <memory>

#include "flow/batch.hpp"
#include "transfer/transfer.hpp"

namespace braid::detail {

struct StagedCopy {
  Direction direction = Direction::upload;
  HostSide host;
  Region device;
  std::shared_ptr<Budget> budget;
};

void perform_in_stream(Backend& backend, NativeStream stream, const Batch& batch, const Step& step);
void perform_on_host(const Batch& batch, const Step& step);

}  // namespace braid::detail
