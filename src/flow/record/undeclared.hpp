#pragma once

#include <cstdint>
#include <vector>

#include "device/device_state.hpp"
#include "flow/batch.hpp"
#include "flow/policy.hpp"
#include "flow/record/host_uses.hpp"

namespace braid::detail {

/// Finds what a kernel or a callable may touch without declaring it, from the pointers among its bytes.
class UndeclaredUses {
 public:
  UndeclaredUses(DeviceState& device, HostUses& host_uses, const Policy& policy)
      : device_(&device), host_uses_(&host_uses), remembers_(policy.has(Shortcut::known_pointers)) {}

  /// For a pointer that braid itself gives to kernels.
  void ignore(const void* pointer) noexcept { ignored_ = reinterpret_cast<std::uintptr_t>(pointer); }

  /// Sets the step's `in_order`, `is_opaque`, `reaches_pageable` and `writes_pinned`, and returns the buffers that it
  /// points into without declaring them. `waits` changes when the caller may have freed memory.
  std::vector<Ref<Allocation>> examine(Step& step, const Declarations& declared, BatchRange batches,
                                       std::uint64_t waits);

  /// Whether the callable in hand refers to a local variable, other than one at the address `except`.
  static bool refers_to_local(const Arguments& arguments, std::uintptr_t except);

 private:
  struct Located {
    std::uintptr_t address = 0;
    std::uint64_t batch = 0;
    std::uint64_t waits = 0;
    Location location;
  };

  void examine_bare_pointers(Step& step);
  /// Whether the address is in known memory; the step does not declare it.
  bool is_undeclared(std::uintptr_t address, bool is_callable, bool by_reference);
  bool leads_to_declared(std::uintptr_t address, const Arguments& arguments);
  bool shares_undeclared(const Region& elements);
  Located& entry_for(std::uintptr_t address);
  MemoryKind kind_at(std::uintptr_t address);
  const Location& locate(std::uintptr_t address);

  DeviceState* device_;
  HostUses* host_uses_;
  bool remembers_;
  std::uintptr_t ignored_ = 0;
  /// Asking CUDA costs as much as the rest of a step.
  std::vector<Located> located_;

  // The step in hand.
  Declarations declared_;
  BatchRange batches_;
  std::uint64_t waits_ = 0;
  std::vector<Ref<Allocation>> buffers_;
};

}  // namespace braid::detail
