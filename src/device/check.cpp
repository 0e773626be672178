#include "device/check.hpp"

#include <braid/callback.hpp>
#include <string>

#include "base/blame.hpp"
#include "device/addressing.hpp"
#include "device/prepare.hpp"
#include "hardware/limits.hpp"

namespace braid::detail {
namespace {

bool is_passed(const Declared& access) { return access.role == AccessRole::argument && !is_empty(access.region); }

}  // namespace

MemoryFacts Checker::check(Op& op) {
  switch (op.kind) {
    case OpKind::kernel:
      check_kernel(op);
      break;
    case OpKind::copy:
      return check_copy(op);
    case OpKind::fill:
      return check_fill(op);
    case OpKind::host_function:
      if (!argument_of<Callback<>>(op)) throw UsageError{"the function is empty"};
      break;
    case OpKind::library_call:
      device_->backend().prepare_library_call();
      require_addressable(accesses_of(op));
      break;
    case OpKind::host_call:
      check_host_call(op);
      break;
    default:
      break;
  }
  return {};
}

void Checker::require_addressable(std::span<const Declared> accesses) {
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    const Region& region = accesses[i].region;
    if (!is_passed(accesses[i]) || is_known_addressable(region)) continue;
    const std::uint64_t epoch = known_ != nullptr ? known_->epoch() : 0;
    require_device_access(*device_, region, i + 1);
    if (known_ != nullptr && region.owner == nullptr) known_->add(region, epoch);
  }
}

void Checker::check_kernel(Op& op) {
  prepare_kernel(device_->backend(), op);
  as_step(op.origin, [&] { require_addressable(accesses_of(op)); });
  if (hardware::is_empty(op.launch.shape.grid)) op.kind = OpKind::none;
}

void Checker::check_host_call(const Op& op) {
  for (std::size_t i = 0; i < op.access_count; ++i) {
    if (is_passed(op.accesses[i])) require_host_access(*device_, kind_of(*device_, op.accesses[i].region), i + 1);
  }
}

MemoryFacts Checker::check_copy(Op& op) {
  CopyRequest copy = matched({source_of(op), destination_of(op), op.element_bytes});
  if (is_empty(copy.from)) {
    op.kind = OpKind::none;
    return {};
  }
  MemoryFacts facts;
  facts.source = check_side(copy.from, facts.has_symbol);
  facts.destination = check_side(copy.to, facts.has_symbol);
  sides_ = {copy.from, copy.to};
  op.accesses = sides_.both;
  return facts;
}

MemoryKind Checker::check_side(Region& side, bool& has_symbol) {
  if (side.owner != nullptr) return kind_of(*device_, side);
  if (known_ != nullptr && known_->is_in_device_allocation(side)) return MemoryKind::device;
  has_symbol = resolve_symbol(*device_, side) || has_symbol;
  const Location location = location_of(*device_, side);
  if (known_ != nullptr) known_->add(location);
  return location.kind;
}

MemoryFacts Checker::check_fill(Op& op) {
  if (const std::size_t bytes = op.launch.arguments.types[0].size; bytes > max_pattern_bytes) {
    throw UsageError{"elements of " + std::to_string(bytes) + " bytes, but fill takes up to " +
                     std::to_string(max_pattern_bytes) + "; use for_each"};
  }
  Declared& to = sides_.both[0] = op.accesses[0];
  op.accesses = &to;
  if (is_empty(to.region)) {
    op.kind = OpKind::none;
    return {};
  }
  MemoryFacts facts{.has_symbol = resolve_symbol(*device_, to.region)};
  facts.destination = kind_of(*device_, to.region);
  if (op.mover != Mover::undecided || is_on_device(facts.destination)) require_device_access(*device_, to.region, 1);
  return facts;
}

}  // namespace braid::detail
