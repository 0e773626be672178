// Whether work is queued, and what is learnt from the work that is not.
#pragma once

#include "tool/run/process.hpp"

namespace braid::shim {

/// For a call of a kind that `is_queueable`.
Outcome submit(Process& process, const Entry& entry, const Arguments& arguments);

}  // namespace braid::shim
