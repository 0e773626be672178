#include "flow/api/wait_staging.hpp"

#include <algorithm>
#include <array>

#include "base/arithmetic.hpp"
#include "flow/prestaged_copy.hpp"
#include "memory/overlap.hpp"
#include "memory/region.hpp"
#include "transfer/parallel_copy.hpp"
#include "transfer/route.hpp"

namespace braid::detail {
namespace {

constexpr std::size_t copy_alignment_bytes = 256;

std::size_t room_for(const Region& region) { return round_up(size_bytes(region), copy_alignment_bytes); }

/// Whether the copy's pageable memory may be read before every step, or written after them all.
bool can_move(const Batch& batch, std::size_t index) {
  const auto& copy = argument_of<StagedCopy>(batch[index].op);
  const Region& memory = copy.host.memory;
  const bool upload = copy.direction == Direction::upload;
  if (batch[index].in_order) return false;
  for (std::size_t other = 0; other < batch.size(); ++other) {
    const bool is_passed = upload ? other < index : other > index;
    const bool may_touch_it = batch[other].barrier || batch[other].reaches_pageable ||
                              (batch[other].in_order && batch[other].op.kind != OpKind::kernel);
    if (is_passed && may_touch_it) return false;
    // `deliver` knows how a failure passes through pageable memory only from one copy to another.
    if (!is_passed && is_staged(batch[other])) continue;
    for (const Declared& access : accesses_of(batch[other])) {
      if ((!upload || is_write(access)) && overlap(access.region, memory)) return false;
    }
  }
  return true;
}

/// The batch's staged copies, or none.
std::vector<std::size_t> copies_to_take(const Batch& batch, std::size_t max_bytes) {
  std::vector<std::size_t> copies;
  std::array<std::size_t, 2> bytes{};
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const Step& step = batch[index];
    if (step.lane == LaneKind::host) return {};
    if (!is_staged(step)) continue;
    const auto& copy = argument_of<StagedCopy>(step.op);
    const std::size_t total = bytes.at(static_cast<std::size_t>(copy.direction)) += size_bytes(copy.device);
    if (copy.host.file != nullptr || total > max_bytes || copies.size() == policy::max_copies_staged_in_wait ||
        !can_move(batch, index))
      return {};
    copies.push_back(index);
  }
  return copies;
}

}  // namespace

bool WaitStaging::take_over(Batch& batch, Executor& executor) {
  const FlowSettings& settings = executor.settings();
  // The alarm keeps only a staged copy from passing on a bad result.
  if (!batch.has_own_host_work() || batch.checks_keys() || !overlaps_steps(settings.mode) ||
      settings.observer != nullptr)
    return false;
  const std::vector<std::size_t> copies =
      copies_to_take(batch, max_prestaged_bytes(Prestaging::at_wait, settings.policy.shortcuts));
  std::vector<Region> sources;
  std::size_t bytes = 0;
  for (const std::size_t index : copies) {
    const auto& copy = argument_of<StagedCopy>(batch[index].op);
    if (copy.direction == Direction::upload) sources.push_back(copy.host.memory);
    bytes += room_for(copy.device);
  }
  if (copies.empty() || !executor.is_undisturbed(sources)) return false;

  DeviceState& device = executor.device();
  try {
    pinned_ = make_ref<Allocation>(device, Space::pinned, bytes);
  } catch (const Error&) {
    // The stager may do without, and otherwise its error names the step.
    return false;
  }

  auto* next = static_cast<std::byte*>(pinned_->data());
  for (const std::size_t index : copies) {
    const auto& copy = argument_of<StagedCopy>(batch[index].op);
    const Region pinned = packed_like(next, copy.device, pinned_.get());
    next += room_for(pinned);
    const bool upload = copy.direction == Direction::upload;
    if (upload) prestage(device.thread_pool(), copy.host.memory, pinned);
    (upload ? uploads_ : downloads_).push_back({pinned, copy.host.memory});
    prestage_step(batch, index, pinned, settings);
  }
  return true;
}

void WaitStaging::deliver(const Failures& failures) const {
  for (const Copy& download : downloads_) {
    const bool follows_skipped_upload = std::ranges::any_of(uploads_, [&](const Copy& upload) {
      return failures.taints({upload.pinned, AccessMode::write}) && overlap(upload.pageable, download.pageable);
    });
    if (!follows_skipped_upload && !failures.taints({download.pinned, AccessMode::read}) &&
        !failures.taints({download.pageable, AccessMode::write}))
      copy_rows(download.pinned, download.pageable);
  }
}

}  // namespace braid::detail
