#include "flow/record/host_uses.hpp"

#include <map>

#include "flow/policy.hpp"

namespace braid::detail {
namespace {

bool has_unfinished(const AccessMap& uses, const Region& region, BatchRange batches) {
  bool found = false;
  uses.for_each_conflict(region, true,
                         [&](const Use& use, std::size_t /*bytes*/) { found = found || use.position > batches.ended; });
  return found;
}

/// For the step's access with that index; kernels and device memory are left out, as far as the step shows them.
bool may_be_host_memory(const Step& step, const Declared& access, std::size_t index) {
  if (step.op.kind == OpKind::kernel || access.role == AccessRole::token || step.copy.is_prestaged) return false;
  if (step.op.kind == OpKind::library_call) return access.role == AccessRole::declared;
  if (step.copy.crossing != Crossing::none) return index == (step.copy.crossing == Crossing::upload ? 0 : 1);
  return step.lane == LaneKind::host;
}

}  // namespace

void HostUses::note(Step& step, BatchRange batches) {
  const Op& op = step.op;
  for (std::size_t i = 0; i < op.access_count; ++i) {
    if (!may_be_host_memory(step, op.accesses[i], i)) continue;
    if (has_pointer_into(op.accesses[i].region, batches)) step.in_order = true;
    note(op.accesses[i], batches);
  }
  if (step.barrier || step.reaches_pageable || (step.in_order && op.kind == OpKind::host_call))
    unseen_.until_ended = batches.open;
  if (step.in_order && op.kind == OpKind::library_call && !op.capturing.keyed) unseen_.until_issued = batches.open;
}

void HostUses::note(const Declared& access, BatchRange batches) {
  forget_ended(batches);
  used_.add(access.region, {.position = batches.open, .writes = true});
  if (!is_write(access)) return;
  const std::uint16_t has_gaps = is_contiguous(access.region) ? 0 : 1;
  written_.add(access.region, {batches.open, ++writes_, has_gaps, true});
}

void HostUses::note_pointer(const Region& target, BatchRange batches) {
  forget_ended(batches);
  pointers_.add(target, {.position = batches.open, .writes = true});
}

bool HostUses::is_used(const Region& region, BatchRange batches) const {
  return has_unfinished(used_, region, batches);
}

bool HostUses::has_pointer_into(const Region& region, BatchRange batches) const {
  return has_unfinished(pointers_, region, batches);
}

HostUses::Writers HostUses::writers_of(const Region& region, BatchRange batches) const {
  Writers writers;
  // Writes without gaps replace one another, so their bytes add up; views may overlap.
  std::size_t bytes_of_open_runs = 0;
  std::map<std::uint32_t, std::size_t> bytes_by_write;
  written_.for_each_conflict(region, false, [&](const Use& use, std::size_t bytes) {
    if (use.position <= batches.ended) return;
    const bool is_open = use.position == batches.open;
    (is_open ? writers.in_open_batch : writers.submitted) = true;
    if (is_open && use.lane == 0) {
      bytes_of_open_runs += bytes;
      return;
    }
    bytes_by_write[use.step] += bytes;
    if (bytes_by_write[use.step] == size_bytes(region))
      (is_open ? writers.open_batch_covers : writers.submitted_step_covers) = true;
  });
  if (bytes_of_open_runs == size_bytes(region)) writers.open_batch_covers = true;
  return writers;
}

void HostUses::forget_ended(BatchRange batches) {
  const auto size = [this] { return used_.size() + pointers_.size() + written_.size(); };
  if (size() <= (2 * size_after_sweep_) + policy::host_uses_before_sweep) return;
  for (AccessMap* uses : {&used_, &pointers_, &written_})
    uses->forget([&](const Use& use) { return use.position <= batches.ended; });
  size_after_sweep_ = size();
}

}  // namespace braid::detail
