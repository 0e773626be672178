// Checks that a step or operation can run as given.
#pragma once

#include <cstddef>

#include "device/device_state.hpp"

namespace braid::detail {

/// If the region is the host's shadow of a `__constant__` or `__device__` variable, moves it to the variable itself,
/// and says so.
bool resolve_symbol(DeviceState& device, Region& region);

/// Throws `UsageError` for a null pointer, another device's buffer, a span that runs past the end
/// of its allocation, or a symbol that was not resolved. `region` is not empty. A buffer's location has no bounds.
Location location_of(DeviceState& device, const Region& region);
inline MemoryKind kind_of(DeviceState& device, const Region& region) { return location_of(device, region).kind; }

inline bool is_on_device(MemoryKind kind) { return kind == MemoryKind::device || kind == MemoryKind::managed; }

/// Throw `UsageError` unless code on that side can address the memory; accesses count from 1.
void require_device_access(DeviceState& device, const Region& region, std::size_t access);
void require_host_access(const DeviceState& device, MemoryKind kind, std::size_t access);

}  // namespace braid::detail
