// Runs a workload again and again, with each of its device calls failing in turn.
#pragma once

#include <braid/device.hpp>
#include <functional>
#include <set>
#include <string>

#include "faults/failing_backend.hpp"

namespace braid::test {

/// It checks its results with GoogleTest's assertions, and lets a `braid::Error` out. It leaves nothing running.
using Workload = std::function<void(Device, FailingBackend&)>;

/// Calls that a workload makes in a destructor, or to free memory early, where nothing can be thrown.
using QuietCalls = std::set<std::string>;

/// A failed call must give an error, unless it is quiet or braid gets round it: a graph that cannot be made runs on
/// streams, and an allocation is tried again or done without.
///
/// After each run no work may be pending and nothing leaked, and the device must then run the workload
/// without an error. Each run starts with the device's pools empty. It stops at the first run that
/// fails the test, and ends the process if one hangs.
void fail_each_call(const Workload& workload, const QuietCalls& quiet = {});

/// The same for the calls that create something, with a new device for each run: a device sets its
/// staging up only once.
void fail_each_creation_on_a_new_device(const Workload& workload);

}  // namespace braid::test
