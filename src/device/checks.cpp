#include "device/checks.hpp"

#include <algorithm>
#include <braid/error.hpp>
#include <cstdint>
#include <string>
#include <utility>

#include "device/blame.hpp"
#include "device/region.hpp"
#include "device/work.hpp"

namespace braid::detail {

MemoryKind kind_of(DeviceState& device, const Region& region) {
  if (const Allocation* owner = region.owner) {
    const bool shared_by_gpus = owner->device().is_gpu() && device.is_gpu();
    if (&owner->device() == &device || shared_by_gpus) return owner->kind();
    if (owner->kind() == MemoryKind::device) throw UsageError{"a buffer belongs to another device"};
  }
  if (region.data == nullptr) throw UsageError{"a span that is not empty has a null pointer"};
  const std::size_t bytes = extent_bytes(region);
  if (bytes > PTRDIFF_MAX) throw UsageError{"a span is larger than any memory; its size may be a negative number"};
  const Location location = device.backend().locate(region.data, bytes);
  if (!location.fits) {
    throw UsageError{"a span of " + std::to_string(bytes) + " bytes runs past the end of its allocation"};
  }
  return location.kind;
}

void require_device_access(MemoryKind kind, std::size_t access) {
  if (kind != MemoryKind::ordinary) return;
  throw UsageError{"access " + std::to_string(access) +
                   " is ordinary host memory, which the device cannot address; copy it into a Buffer first"};
}

void require_host_access(const DeviceState& device, MemoryKind kind, std::size_t access) {
  if (kind == MemoryKind::device) {
    throw UsageError{"access " + std::to_string(access) +
                     " is device memory, which the host cannot address; copy it to the host first"};
  }
  if (kind == MemoryKind::managed && !device.backend().profile().concurrent_managed_access) {
    throw UsageError{"access " + std::to_string(access) +
                     " is managed memory, which this GPU keeps from the host while kernels run; copy it instead"};
  }
}

Origin prepare_launch(Backend& backend, Launch& launch, const char* name, const std::source_location& where) {
  try {
    if (const Unshaped* unshaped = std::exchange(launch.unshaped, nullptr)) {
      check_work(*unshaped);
      const bool early_start = launch.shape.early_start;
      launch.shape = backend.shape_for(launch.kernel, unshaped->work);
      launch.shape.early_start = early_start;
    }
    launch.kernel = backend.prepare(launch);
    launch.shape.early_start = launch.shape.early_start && launch.kernel.can_start_early && !launch.shape.cooperative;
    return {name != nullptr ? name : launch.kernel.name, where};
  } catch (Error& error) {
    Blame::step(error, name != nullptr ? name : backend.name_of(launch.kernel), where);
    throw;
  }
}

}  // namespace braid::detail
