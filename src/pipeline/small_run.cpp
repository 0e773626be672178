#include <algorithm>

#include "base/core.hpp"
#include "device/drain.hpp"
#include "device/toolkit.hpp"
#include "flow/api/internal.hpp"
#include "pipeline/transfers.hpp"

namespace braid::detail {
namespace {

bool gets_head_start(PipelineRun& run, const FlowSettings& settings) {
  return settings.policy.has(Shortcut::head_start) && run.layout().chunks == 1 && !run.is_timed() &&
         overlaps_steps(settings.mode) && std::ranges::none_of(run.arrays().entries(), [](const Arrays::Entry& entry) {
           return entry.input != nullptr;
         });
}

/// The uploads start before the flow is made, which hides the making.
Flow make_flow_behind_uploads(DeviceState& device, const FlowSettings& settings, Transfers& transfers) {
  NativeStream stream = device.take_stream(stream_options(settings));
  try {
    transfers.take_first_uploads([&](const InternalCopy& copy) {
      const ProfilerRange range{copy.origin.name};
      const Sides sides{copy.sides.host.memory, copy.sides.device};
      Op upload = sides.op();
      upload.mover = route_copy(copy, route_options(settings)).mover;
      as_step(copy.origin, [&] { issue(device.backend(), stream, upload); });
    });
    return make_flow(device, settings, stream);
  } catch (...) {
    drain(device.backend(), stream);
    device.give_back(stream, stream_options(settings));
    throw;
  }
}

}  // namespace

void run_small(PipelineRun& run) {
  Transfers transfers{run};
  bool has_head_start = false;
  Flow flow = run.as_own_call([&] {
    FlowSettings settings = run.begin(1, 1);
    settings.graphs_for_batches = false;
    DeviceState& device = Core::state(run.device());
    has_head_start = gets_head_start(run, settings);
    return has_head_start ? make_flow_behind_uploads(device, settings, transfers) : make_flow(device, settings);
  });
  if (run.layout().chunks == 0) return;
  run.check_cancellation();
  if (!has_head_start) transfers.before_body(flow, 0);
  run.call_body(flow, 0);
  transfers.record_last_downloads(flow);
  flow.wait();
}

}  // namespace braid::detail
