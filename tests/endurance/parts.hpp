// Each part prints what it measured, and returns whether its checks held.
#pragma once

#include <braid/device.hpp>

#include "endurance/command_line.hpp"

namespace braid::test {

bool run_part(Device device, const ProgramsPart& part);
bool run_part(Device device, const ThreadsPart& part);
bool run_part(Device device, const BatchesPart& part);
bool run_part(Device device, const PipelinePart& part);

}  // namespace braid::test
