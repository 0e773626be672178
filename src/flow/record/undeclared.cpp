#include "flow/record/undeclared.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/stack.hpp"
#include "memory/addresses.hpp"
#include "memory/overlap.hpp"

namespace braid::detail {
namespace {

bool is_in(const Region& region, std::uintptr_t address) {
  return address == begin_of(region) || (address > begin_of(region) && address < end_of(region));
}

bool is_in_buffer_of(const Region& region, std::uintptr_t address) {
  return region.owner != nullptr && !region.owner->is_subdivided() && region.owner->holds(address);
}

Region bytes_at(std::uintptr_t address, std::size_t bytes) {
  return linear_region(reinterpret_cast<void*>(address), bytes);  // NOLINT(performance-no-int-to-ptr)
}

/// The elements of a local variable that looks like a `std::vector`: its begin, its end, and the end of its storage.
std::optional<Region> elements_of_vector_at(std::uintptr_t address) {
  constexpr std::size_t word = sizeof address;
  if (!is_in_callers_frame(address + (2 * word))) return std::nullopt;
  const std::uintptr_t begin = first_word_at(address);
  const std::uintptr_t end = first_word_at(address + word);
  const std::uintptr_t limit = first_word_at(address + (2 * word));
  constexpr std::size_t plausible_bytes = std::size_t{1} << 38U;
  if (!could_be_address(begin) || end <= begin || limit < end || limit - begin > plausible_bytes ||
      is_in_callers_frame(begin))
    return std::nullopt;
  return bytes_at(begin, end - begin);
}

bool is_untracked_in(const Declarations& declared, std::uintptr_t address) {
  bool found = false;
  for (const Bytes& value : std::span{declared.untracked, declared.untracked_count})
    for_each_address(value.data, value.size, 1, [&](std::uintptr_t word, std::size_t) { found |= word == address; });
  return found;
}

}  // namespace

std::vector<Ref<Allocation>> UndeclaredUses::examine(Step& step, const Declarations& declared, BatchRange batches,
                                                     std::uint64_t waits) {
  const std::span accesses = accesses_of(declared);
  declared_ = declared;
  batches_ = batches;
  waits_ = waits;
  // Such a pointer may write what the step declares as read.
  const bool has_loose_pointers = declared.bare_count != 0 || declared.untracked_count != 0;
  step.writes_pinned = std::ranges::any_of(accesses, [&](const Declared& access) {
    const Region& region = access.region;
    if (!(is_write(access) || has_loose_pointers) || is_empty(region)) return false;
    return (region.owner != nullptr ? region.owner->kind() : kind_at(begin_of(region))) == MemoryKind::pinned;
  });
  const bool is_untracked = std::ranges::count(accesses, AccessRole::untracked, &Declared::role) != 0;
  if (!is_untracked) examine_bare_pointers(step);

  const bool is_callable = step.op.kind != OpKind::kernel;
  // A functor's kernel begins with its count.
  const std::size_t first = step.op.launch.kernel.on_host != nullptr || step.op.launch.items != 0 ? 1 : 0;
  for_each_address(step.op.launch.arguments, first, [&](std::uintptr_t address, std::size_t, std::size_t) {
    if (std::ranges::any_of(accesses, [&](const Declared& access) { return is_in(access.region, address); }) ||
        address == ignored_)
      return;
    if (kind_at(address) == MemoryKind::pinned) step.writes_pinned = true;
    if (is_untracked || is_untracked_in(declared, address) || leads_to_declared(address, step.op.launch.arguments))
      return;
    if (is_undeclared(address, is_callable, false)) step.in_order = true;
    if (!is_callable || !is_in_callers_frame(address)) return;
    const std::uintptr_t inner = first_word_at(address);
    if (const std::optional<Region> elements = elements_of_vector_at(address)) {
      if (locate(inner).kind == MemoryKind::pageable) {
        if (shares_undeclared(*elements)) step.in_order = true;
        return;
      }
    }
    if (could_be_address(inner) &&
        std::ranges::none_of(accesses,
                             [&](const Declared& access) {
                               return is_in(access.region, inner) || is_in_buffer_of(access.region, inner);
                             }) &&
        is_undeclared(inner, true, true))
      step.in_order = true;
  });
  step.is_opaque = is_untracked || step.in_order || declared.untracked_count != 0;
  // It may download to anywhere.
  if (step.op.kind == OpKind::library_call && step.is_opaque) step.writes_pinned = true;
  return std::exchange(buffers_, {});
}

/// A step that declares nothing counts as having one.
void UndeclaredUses::examine_bare_pointers(Step& step) {
  const bool declares_nothing =
      declared_.untracked_count == 0 && std::ranges::all_of(accesses_of(declared_), is_empty, &Declared::region);
  // CUDA does not know of steps that wait for a host step, so one holds up only what it is seen to share.
  if (declares_nothing && step.op.kind != OpKind::host_call) step.in_order = true;
  for (const void* pointer : std::span{declared_.bare, declared_.bare_count}) {
    step.in_order = true;
    if (locate(reinterpret_cast<std::uintptr_t>(pointer)).kind == MemoryKind::pageable) step.reaches_pageable = true;
  }
}

/// `reads` and `writes` bring no pointer, so each stands for the step's nearest one below it in its allocation, such as
/// the base of the array of which it is a tile. It says nothing of any other: the allocation may be a pool.
bool UndeclaredUses::leads_to_declared(std::uintptr_t address, const Arguments& arguments) {
  return std::ranges::any_of(accesses_of(declared_), [&](const Declared& access) {
    const Region& region = access.region;
    if (access.role != AccessRole::declared || is_empty(region) || begin_of(region) < address) return false;
    bool is_nearest = true;
    for_each_address(arguments, 0, [&](std::uintptr_t other, std::size_t, std::size_t) {
      is_nearest = is_nearest && (other <= address || other >= end_of(region));
    });
    if (!is_nearest || region.owner != nullptr) return is_nearest && is_in_buffer_of(region, address);
    const Location& location = locate(address);
    return begin_of(region) - location.begin < location.bytes;
  });
}

/// For the elements of a vector that a callable refers to.
bool UndeclaredUses::shares_undeclared(const Region& elements) {
  if (std::ranges::any_of(accesses_of(declared_),
                          [&](const Declared& access) { return overlap(access.region, elements); }))
    return false;
  const bool is_shared = host_uses_->is_used(elements, batches_);
  host_uses_->note_pointer(elements, batches_);
  host_uses_->note({elements, AccessMode::read}, batches_);
  return is_shared;
}

bool UndeclaredUses::is_undeclared(std::uintptr_t address, bool is_callable, bool by_reference) {
  const Location& location = locate(address);
  if (location.kind == MemoryKind::pageable) {
    if (!is_callable) return false;
    if (host_uses_->is_used(bytes_at(address, 1), batches_)) return true;
    host_uses_->note_pointer(bytes_at(address, 1), batches_);
    return false;
  }
  if (by_reference) return true;
  if (Ref<Allocation> buffer = device_->allocations().find(address)) buffers_.push_back(std::move(buffer));
  return true;
}

UndeclaredUses::Located& UndeclaredUses::entry_for(std::uintptr_t address) {
  located_.resize(policy::addresses_remembered);
  return located_[(address * golden_ratio >> 32U) % policy::addresses_remembered];
}

/// The kind outlasts a batch, as in the check of a declared span.
MemoryKind UndeclaredUses::kind_at(std::uintptr_t address) {
  const Located& known = entry_for(address);
  return (known.address == address && known.waits == waits_ && remembers_ ? known.location : locate(address)).kind;
}

const Location& UndeclaredUses::locate(std::uintptr_t address) {
  Located& known = entry_for(address);
  // `cudaFree` waits for submitted steps, so an allocation may be gone by the next batch.
  const bool is_fresh =
      known.location.kind == MemoryKind::pageable ? known.waits == waits_ : known.batch == batches_.open;
  if (known.address != address || !is_fresh || !remembers_) {
    known = {address, batches_.open, waits_, device_->backend().locate(bytes_at(address, 1).data, 1)};
  }
  return known.location;
}

bool UndeclaredUses::refers_to_local(const Arguments& arguments, std::uintptr_t except) {
  bool found = false;
  for_each_address(arguments, 0, [&](std::uintptr_t address, std::size_t, std::size_t) {
    found = found || (address != except && is_in_callers_frame(address));
  });
  return found;
}

}  // namespace braid::detail
