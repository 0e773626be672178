#include "flow/run/prompt_downloads.hpp"

#include <array>

#include "device/host_function.hpp"
#include "flow/prestaged_copy.hpp"
#include "memory/region.hpp"
#include "transfer/route.hpp"
#include "transfer/transfer.hpp"

namespace braid::detail {

void PromptDownloads::choose(Batch& batch) {
  // The alarm keeps only a copy on braid's threads from passing on a bad result.
  if (!batch.has_own_host_work() || batch.checks_keys() || !overlaps_steps(settings_->mode) ||
      settings_->policy.clock == nullptr)
    return;
  if (batches_to_skip_ > 0) {
    --batches_to_skip_;
    return;
  }
  const std::size_t max_bytes = max_prestaged_bytes(Prestaging::at_submit, settings_->policy.shortcuts);
  std::size_t bytes = 0;
  std::size_t first = batch.size();
  for (; first > 0; --first) {
    const Step& step = batch[first - 1];
    // One that keeps its place in program order may be of a symbol.
    if (!is_staged(step) || step.is_internal || step.in_order || step.copy.crossing != Crossing::download) break;
    bytes += size_bytes(argument_of<StagedCopy>(step.op).device);
    if (bytes > max_bytes) break;
  }
  std::vector<Ref<Allocation>> blocks;
  try {
    for (std::size_t index = first; index < batch.size(); ++index)
      blocks.push_back(make_ref<Allocation>(*device_, Space::pinned, size_bytes(source_of(batch[index].op))));
  } catch (const Error&) {
    // The stager may do without, and otherwise its error names the step.
    return;
  }
  for (const Ref<Allocation>& block : blocks) split(batch, first++, *block);
}

void PromptDownloads::split(Batch& batch, std::size_t index, Allocation& block) const {
  Step delivery = batch[index];
  StagedCopy copy = argument_of<StagedCopy>(delivery.op);
  const Region pinned = packed_like(static_cast<std::byte*>(block.data()), copy.device, &block);
  prestage_step(batch, index, pinned, *settings_);

  // With the whole copy's accesses, it has the same dependants.
  const std::array accesses{Declared{pinned, AccessMode::read}, delivery.op.accesses[0], delivery.op.accesses[1]};
  set_accesses(delivery.op, accesses);
  copy.device = pinned;
  ArgumentList list{copy};
  delivery.op.launch.arguments = list.view();
  delivery.lane = LaneKind::compute;
  batch.add(delivery);
}

void PromptDownloads::deliver(NativeStream stream, const Op& delivery, std::vector<Ref<Counted>>& kept) {
  const auto& copy = argument_of<StagedCopy>(delivery);
  const auto unpack = [pinned = copy.device, pageable = copy.host.memory] { copy_rows(pinned, pageable); };
  if (lands_in_time(stream)) return unpack();
  const Ref<HostFunction> function = make_ref<HostFunction>(unpack, delivery.origin.where);
  kept.emplace_back(function.get());
  device_->backend().call(stream, *function);
}

bool PromptDownloads::lands_in_time(NativeStream stream) {
  if (batches_to_skip_ > 0) return false;
  PolicyClock& clock = *settings_->policy.clock;
  for (const double end_us = clock.host_us() + policy::max_download_poll_us; clock.host_us() < end_us;) {
    if (device_->backend().query(stream)) return true;
  }
  batches_to_skip_ = policy::batches_after_late_download;
  return false;
}

}  // namespace braid::detail
