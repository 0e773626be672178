#include "flow/api/copies.hpp"

#include <algorithm>
#include <string>

#include "base/blame.hpp"
#include "device/addressing.hpp"
#include "transfer/parallel_copy.hpp"
#include "transfer/route.hpp"

namespace braid::detail {

void Copies::record(CheckedCopy copy) {
  if (!copy.takes_value || recorder_.is_collecting()) return recorder_.add_copy(copy);

  // The name is kept in the open batch, which may be submitted first.
  const std::string name = copy.origin.name;
  const Reading reading = as_step({name.c_str(), copy.origin.where}, [&] { return read(copy.from); });
  copy.origin.name = recorder_.open().keep_name(name.c_str());
  copy.is_prestaged = reading == Reading::taken;
  if (copy.is_prestaged) copy.memory.source = MemoryKind::pinned;
  recorder_.add_copy(copy);
  if (reading != Reading::awaited) return;
  const Declared refill{copy.from, AccessMode::write};
  executor_.start(recorder_.hand_over(true, &refill));
  executor_.await_steps(refill, Executor::Until::ended, false);
}

void Copies::fetch(CheckedCopy copy) {
  const Region variable = copy.to;
  std::optional<Region> pinned;
  if (is_on_device(copy.memory.source) &&
      size_bytes(variable) <= max_prestaged_bytes(Prestaging::at_read, executor_.settings().policy.shortcuts))
    pinned = arena_.take(variable);
  if (pinned) {
    copy.to = *pinned;
    copy.memory.destination = MemoryKind::pinned;
    copy.is_prestaged = true;
  }
  record(copy);
  const Declared landed{copy.to, AccessMode::write};
  executor_.wait_for_awaited(recorder_.hand_over(true, &landed));
  if (pinned) copy_rows(*pinned, variable);
}

Copies::Reading Copies::read(Region& source) {
  executor_.device().require_usable();
  await_unseen_writers(source);
  const Declared access{source, AccessMode::read};
  const HostUses::Writers writers = recorder_.host_uses().writers_of(source, executor_.status().batches());
  if (writers.open_batch_covers || (writers.submitted_step_covers && executor_.awaits_host(access)))
    return Reading::late;
  // The caller may change the bytes that no step writes, and may know from CUDA that a download has ended.
  if (writers.in_open_batch) executor_.start(recorder_.hand_over(true, &access));
  if (writers.in_open_batch || writers.submitted) executor_.await_steps(access, Executor::Until::ended, false);
  // As it stands, the copy depends on the step that failed, and is skipped.
  if (executor_.is_tainted(access)) return Reading::late;

  if (size_bytes(source) > max_prestaged_bytes(Prestaging::at_call, executor_.settings().policy.shortcuts))
    return Reading::awaited;
  if (arena_.is_short_of(size_bytes(source))) executor_.catch_up();
  const std::optional<Region> pinned = arena_.take(source);
  if (!pinned) return Reading::awaited;
  prestage(executor_.device().thread_pool(), std::exchange(source, *pinned), *pinned);
  return Reading::taken;
}

void Copies::await_unseen_writers(const Region& source) {
  const BatchRange batches = executor_.status().batches();
  if (recorder_.host_uses().has_pointer_into(source, batches))
    return executor_.await_everything(recorder_.hand_over(false));
  const auto [until_ended, until_issued] = recorder_.host_uses().take_unseen_writers();
  const std::uint64_t latest = std::max(until_ended, until_issued);
  if (latest <= batches.ended) return;
  if (latest == batches.open) executor_.start(recorder_.hand_over());
  executor_.await_steps({}, until_ended > batches.ended ? Executor::Until::ended : Executor::Until::issued, true);
}

}  // namespace braid::detail
