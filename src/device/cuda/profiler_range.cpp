#include <nvtx3/nvToolsExt.h>

#include "device/toolkit.hpp"

namespace braid::detail {

void ProfilerRange::push(const char* name) noexcept { nvtxRangePushA(name); }
void ProfilerRange::pop() noexcept { nvtxRangePop(); }

}  // namespace braid::detail
