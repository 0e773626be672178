#include "flow/bounce.hpp"

#include <algorithm>
#include <array>

#include "device/overlap.hpp"
#include "device/region.hpp"
#include "flow/perform.hpp"

namespace braid::detail {
namespace {

/// For each direction. At twice this, the stager's threads gain more than handing over to them costs.
constexpr std::size_t most_bytes = std::size_t{512} << 10U;
constexpr std::size_t most_copies = 16;
constexpr std::size_t alignment_bytes = 256;

std::size_t room_for(const Region& region) {
  return (size_bytes(region) + alignment_bytes - 1) / alignment_bytes * alignment_bytes;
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
    if (upload) copy_rows(copy.host.memory, pinned);
    (upload ? uploads_ : downloads_).push_back({pinned, copy.host.memory});
    batch.pin_copy(index, pinned);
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
