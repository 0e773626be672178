// Checks that a step or operation can run as given.
#pragma once

#include <cstddef>

#include "device/device_state.hpp"

namespace braid::detail {

/// Throws `UsageError` for a null pointer, another device's buffer, or a span that runs past the end
/// of its allocation. `region` is not empty.
MemoryKind kind_of(DeviceState& device, const Region& region);

inline bool is_on_device(MemoryKind kind) { return kind == MemoryKind::device || kind == MemoryKind::managed; }

/// Throw `UsageError` unless code on that side can address the memory; accesses count from 1.
void require_device_access(MemoryKind kind, std::size_t access);
void require_host_access(const DeviceState& device, MemoryKind kind, std::size_t access);

/// Prepares `launch` in place, naming the kernel (or `name`) and the caller's line in any error.
Origin prepare_launch(Backend& backend, Launch& launch, const char* name, const std::source_location& where);

}  // namespace braid::detail
