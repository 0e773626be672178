// Calls that may be answered from memory. Until there is a queue, there is no second thread for them to stall.
#pragma once

#include "tool/run/process.hpp"

namespace braid::shim {

Outcome answer(Process& process, const Entry& entry, const Arguments& arguments);
Outcome answer_about_capture(Process& process, const Entry& entry, const Arguments& arguments);
Outcome set_attribute(Process& process, const Entry& entry, const Arguments& arguments);

}  // namespace braid::shim
