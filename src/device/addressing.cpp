#include "device/addressing.hpp"

#include <algorithm>
#include <braid/error.hpp>
#include <cstdint>
#include <string>
#include <utility>

#include "memory/region.hpp"

namespace braid::detail {

bool resolve_symbol(DeviceState& device, Region& region) {
  if (region.owner != nullptr || is_empty(region)) return false;
  std::byte* on_device = device.backend().find_symbol(region.data, extent_bytes(region));
  if (on_device != nullptr) region.data = on_device;
  return on_device != nullptr;
}

Location location_of(DeviceState& device, const Region& region) {
  if (const Allocation* owner = region.owner) {
    const bool shared_by_gpus = owner->device().is_gpu() && device.is_gpu();
    if (&owner->device() == &device || shared_by_gpus) return {owner->kind()};
    if (owner->kind() == MemoryKind::device) throw UsageError{"a buffer belongs to another device"};
  }
  if (region.data == nullptr) throw UsageError{"a span that is not empty has a null pointer"};
  const std::size_t bytes = extent_bytes(region);
  if (bytes > PTRDIFF_MAX) throw UsageError{"a span is larger than any memory; its size may be a negative number"};
  const Location location = device.backend().locate(region.data, bytes);
  if (!location.fits) {
    throw UsageError{"a span of " + std::to_string(bytes) + " bytes runs past the end of its allocation"};
  }
  if (location.kind == MemoryKind::pageable && device.backend().find_symbol(region.data, bytes) != nullptr) {
    throw UsageError{
        "a __constant__ or __device__ variable cannot be used here; copy it, or use it in a flow's kernels"};
  }
  return location;
}

void require_device_access(DeviceState& device, const Region& region, std::size_t access) {
  const MemoryKind kind = kind_of(device, region);
  if (kind == MemoryKind::pageable) {
    throw UsageError{"access " + std::to_string(access) +
                     " is pageable host memory, which the device cannot address; copy it into a Buffer first"};
  }
  const bool is_own_buffer = region.owner != nullptr && &region.owner->device() == &device;
  if (kind == MemoryKind::device && !is_own_buffer && !device.backend().can_address(region.data)) {
    throw UsageError{"access " + std::to_string(access) +
                     " is another GPU's memory, which this one cannot address; copy it to this GPU first"};
  }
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

}  // namespace braid::detail
