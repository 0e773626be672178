#include "flow/bounce.hpp"

#include <algorithm>
#include <array>

#include "device/arithmetic.hpp"
#include "device/overlap.hpp"
#include "device/region.hpp"
#include "flow/perform.hpp"
#include "transfer/bulk_copy.hpp"

namespace braid::detail {
namespace {

/// For each direction. At twice this, the stager's threads gain more than handing over to them costs.
constexpr std::size_t most_bytes = std::size_t{512} << 10U;
constexpr std::size_t most_copies = 16;
constexpr std::size_t alignment_bytes = 256;

std::size_t room_for(const Region& region) { return round_up(size_bytes(region), alignment_bytes); }

/// The GPU is slow to read lines that a core holds as changed: two uploads of 256 KiB end 7 µs sooner with streaming
/// stores.
void stage(const Region& ordinary, const Region& pinned) {
  if (!is_one_row(ordinary) || size_bytes(ordinary) <= longest_short_copy_bytes) return copy_rows(ordinary, pinned);
  bulk_copy(pinned.data, ordinary.data, size_bytes(ordinary), Stores::streaming);
}

/// A kernel starts some 5 µs sooner than a copy engine, but is slow over the link with narrow words or short rows.
bool suits_a_kernel(const Region& on_device) {
  return size_bytes(on_device) <= longest_short_copy_bytes ||
         (is_one_row(on_device) && (begin_of(on_device) | size_bytes(on_device)) % sizeof(std::uint32_t) == 0);
}

/// Whether the copy's ordinary memory may be read before every step, or written after them all.
bool can_move(const Batch& batch, std::size_t index, Planner& planner) {
  const auto& copy = argument_of<StagedCopy>(batch[index]);
  const Region& memory = copy.host.memory;
  const bool upload = copy.direction == Direction::upload;
  for (std::size_t other = 0; other < batch.size(); ++other) {
    const bool is_passed = upload ? other < index : other > index;
    if (is_passed && batch[other].barrier) return false;
    // `deliver` knows how a failure passes through ordinary memory only from one copy to another.
    if (!is_passed && batch[other].kind == StepKind::staged_copy) continue;
    for (const Declared& access : batch.accesses(batch[other])) {
      if ((!upload || is_write(access)) && overlap(access.region, memory)) return false;
    }
  }
  return !upload || planner.conflicts({memory, AccessMode::read}).empty();
}

/// The batch's staged copies, or none.
std::vector<std::size_t> copies_to_take(const Batch& batch, Planner& planner) {
  std::vector<std::size_t> copies;
  std::array<std::size_t, 2> bytes{};
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const Step& step = batch[index];
    if (step.lane == LaneKind::host) return {};
    if (step.kind != StepKind::staged_copy) continue;
    const auto& copy = argument_of<StagedCopy>(step);
    const std::size_t total = bytes.at(static_cast<std::size_t>(copy.direction)) += size_bytes(copy.device);
    if (copy.host.file != nullptr || total > most_bytes || copies.size() == most_copies ||
        !can_move(batch, index, planner))
      return {};
    copies.push_back(index);
  }
  return copies;
}

}  // namespace

void Bounce::take_over(DeviceState& device, Batch& batch, Planner& planner) {
  const std::vector<std::size_t> copies = copies_to_take(batch, planner);
  if (copies.empty()) return;
  std::size_t bytes = 0;
  for (const std::size_t index : copies) bytes += room_for(argument_of<StagedCopy>(batch[index]).device);
  try {
    pinned_ = make_ref<Allocation>(device, Space::pinned, bytes);
  } catch (const Error&) {
    // The stager may do without, and otherwise its error names the step.
    return;
  }

  auto* next = static_cast<std::byte*>(pinned_->data());
  for (const std::size_t index : copies) {
    const auto& copy = argument_of<StagedCopy>(batch[index]);
    const Region pinned = packed_like(next, copy.device, pinned_.get());
    next += room_for(pinned);
    const bool upload = copy.direction == Direction::upload;
    if (upload) stage(copy.host.memory, pinned);
    (upload ? uploads_ : downloads_).push_back({pinned, copy.host.memory});
    batch.pin_copy(index, pinned, suits_a_kernel(copy.device));
  }
}

void Bounce::deliver(const Failures& failures) const {
  for (const Copy& download : downloads_) {
    const bool follows_skipped_upload = std::ranges::any_of(uploads_, [&](const Copy& upload) {
      return failures.spoils({upload.pinned, AccessMode::write}) && overlap(upload.ordinary, download.ordinary);
    });
    if (!follows_skipped_upload && !failures.spoils({download.pinned, AccessMode::read}) &&
        !failures.spoils({download.ordinary, AccessMode::write}))
      copy_rows(download.pinned, download.ordinary);
  }
}

}  // namespace braid::detail
