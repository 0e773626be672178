#include "flow/perform.hpp"

#include <stdexcept>

#include "device/blame.hpp"
#include "device/region.hpp"
#include "device/toolkit.hpp"

namespace braid::detail {

void perform_in_stream(Backend& backend, NativeStream stream, const Batch& batch, const Step& step) {
  const ProfilerRange range{step.origin.name};
  const auto accesses = batch.accesses(step);
  const Arguments& arguments = step.launch.arguments;
  switch (step.kind) {
    case StepKind::launch:
      return backend.launch(stream, step.launch, step.origin);
    case StepKind::on_stream:
      return backend.library_call(stream, {CallKind::on_stream, step.invoke, arguments});
    case StepKind::copy:
      if (step.by_kernel) return backend.copy_by_kernel(stream, accesses[0].region, accesses[1].region);
      return backend.copy(stream, accesses[0].region, accesses[1].region);
    case StepKind::fill:
      return backend.fill(stream, accesses[0].region, arguments.values[0], arguments.types[0].size);
    case StepKind::gate:
      return backend.wait(stream, argument_of<Ref<Snapshot>>(step)->event());
    default:
      throw std::logic_error{"braid: a host step was planned on a stream"};
  }
}

void perform_on_host(const Batch& batch, const Step& step) {
  const ProfilerRange range{step.origin.name};
  const auto accesses = batch.accesses(step);
  const Arguments& arguments = step.launch.arguments;
  switch (step.kind) {
    case StepKind::host:
      return as_callable([&] { step.invoke(arguments.values, nullptr); });
    case StepKind::host_copy:
      return copy_rows(accesses[0].region, accesses[1].region);
    case StepKind::host_fill:
      return fill_rows(accesses[0].region, arguments.values[0], arguments.types[0].size);
    default:
      throw std::logic_error{"braid: a device step was planned on a host thread"};
  }
}

}  // namespace braid::detail
