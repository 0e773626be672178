// The cases of the group `graphs` that have files of their own.
#pragma once

#include "groups.hpp"

namespace braid::bench {

void loop_on_a_flag(const Context& context);
void shapes_that_never_repeat(const Context& context);
void changing_an_executable(const Context& context);

/// Where a graph cannot gain, braid must be within 3%, or 0.5 us a step, of plain launches.
Target near_plain_launches(double braid_us, double plain_us);

}  // namespace braid::bench
