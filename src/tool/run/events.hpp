// Calls on events. Only an event's own uses need have reached the driver, and one that is not known has none in the
// queue.
#pragma once

#include "tool/run/process.hpp"

namespace braid::shim {

Outcome create_event(Process& process, const Entry& entry, const Arguments& arguments);
Outcome observe_event(Process& process, const Entry& entry, const Arguments& arguments);
Outcome use_events(Process& process, const Entry& entry, const Arguments& arguments);
Outcome destroy_event(Process& process, const Entry& entry, const Arguments& arguments);

}  // namespace braid::shim
