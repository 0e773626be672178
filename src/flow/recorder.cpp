#include "flow/recorder.hpp"

#include <algorithm>
#include <braid/error.hpp>

#include "device/arithmetic.hpp"
#include "device/blame.hpp"
#include "device/checks.hpp"
#include "device/core.hpp"
#include "device/region.hpp"
#include "hardware/limits.hpp"

namespace braid::detail {
namespace {

constexpr std::size_t launches_remembered = 32;

Step make_step(StepKind kind, LaneKind lane, const Origin& origin, const Arguments& arguments = {}) {
  Step step;
  step.kind = kind;
  step.lane = lane;
  step.origin = origin;
  step.launch.arguments = arguments;
  return step;
}

std::array<Declared, 2> copy_accesses(const Region& from, const Region& to) {
  return {Declared{from, AccessMode::read}, Declared{to, AccessMode::write}};
}

bool is_passed(const Declared& access) { return access.role == AccessRole::argument && !is_empty(access.region); }

struct AwaitTicket {
  void operator()() const { ticket.wait(); }
  Ticket ticket;
};

}  // namespace

Executor::SubmissionPtr& Recorder::open() {
  if (is_collecting())
    throw UsageError{"the body of keep or repeat_until only records steps; submit, wait and join outside it"};
  return open_;
}

Ref<KeptBatch> Recorder::collect(const Callback<>& body) {
  Ref<KeptBatch> kept = make_ref<KeptBatch>();
  Batch* outer = std::exchange(collecting_, &kept->batch);
  const std::exception_ptr error = failure_of(body);
  collecting_ = outer;
  if (error) std::rethrow_exception(error);
  return kept;
}

void Recorder::loop(const Region& stop, const CountHere& max_iterations, const Callback<>& body) {
  const Origin origin{take_name("repeat_until"), max_iterations.where};
  std::vector<Declared> accesses{{stop, AccessMode::read, AccessRole::argument}};
  as_step(origin, [&] {
    if (size_bytes(stop) != sizeof(int)) throw UsageError{"the flag must be one int"};
    if (max_iterations.count > PTRDIFF_MAX) throw UsageError{"the cap on iterations is negative"};
    check_device_arguments(accesses);
  });
  const Loop loop{collect(body), reinterpret_cast<const int*>(stop.data), max_iterations.count};
  const Batch& steps = loop.body->batch;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (!fits_in_graph(steps[index])) {
      as_step(steps[index].origin, [] {
        throw UsageError{
            "a loop on the device holds only kernels, fills, copies of device or pinned memory and capturable steps"};
      });
    }
    accesses.insert(accesses.end(), steps.accesses(steps[index]).begin(), steps.accesses(steps[index]).end());
  }
  ArgumentList list{loop};
  Step step = make_step(StepKind::loop, LaneKind::compute, origin, list.view());
  step.checks_keys = steps.checks_keys();
  if (!steps.empty()) batch().add(step, accesses);
}

const char* Recorder::take_name(const char* fallback) {
  if (!next_name_) return fallback;
  const std::string name = std::move(*next_name_);
  next_name_.reset();
  return batch().keep_name(name.c_str());
}

KeyCheck Recorder::key_check(const char* fallback, const std::source_location& where, std::size_t key_count) {
  const char* name = next_name_ ? next_name_->c_str() : fallback;
  KeyCheck check{as_step({name, where}, [this] { return executor_->alarm_address(); }),
                 {.where = where, .key_count = key_count}};
  std::string_view{name}.copy(check.step.name, sizeof check.step.name - 1);
  return check;
}

void Recorder::check_device_arguments(std::span<const Declared> accesses) {
  // Asking CUDA costs as much as the rest of a step. Declared memory outlives its steps, so an
  // answer holds until the caller has waited for something.
  const std::uint64_t waits = executor_->waits();
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    if (!is_passed(accesses[i])) continue;
    const Region& region = accesses[i].region;
    if (region.owner != nullptr && &region.owner->device() == &executor_->device()) continue;
    Checked& checked =
        checked_[(reinterpret_cast<std::uintptr_t>(region.data) * golden_ratio >> 32U) % checked_.size()];
    if (checked.waits == waits && checked.data == region.data && checked.bytes >= extent_bytes(region)) continue;
    require_device_access(kind_of(executor_->device(), region), i + 1);
    if (region.owner == nullptr) checked = {region.data, extent_bytes(region), waits};
  }
}

Origin Recorder::prepare(Launch& launch, const std::source_location& where) {
  const char* name = next_name_ ? take_name(nullptr) : nullptr;
  const Unshaped* unshaped = launch.unshaped;
  // Those with arrays or keys have more to be checked than their size.
  if (++launches_ < launches_remembered || (unshaped != nullptr && unshaped->work.spread > Spread::strided))
    return prepare_launch(executor_->device().backend(), launch, name, where);

  if (prepared_.empty()) prepared_.resize(launches_remembered);
  const Kernel& kernel = launch.kernel;
  const std::uintptr_t key = reinterpret_cast<std::uintptr_t>(kernel.on_gpu) + launch.items + launch.shape.grid.x +
                             (std::size_t{launch.shape.grid.y} << 8U) + (std::size_t{launch.shape.grid.z} << 16U);
  Prepared& known = prepared_[(key * golden_ratio >> 32U) % launches_remembered];
  if (known.kernel.name != nullptr && known.kernel.on_gpu == kernel.on_gpu && known.kernel.on_host == kernel.on_host &&
      known.given == launch.shape &&
      (unshaped != nullptr ? known.by_work && known.work == unshaped->work : !known.by_work)) {
    launch.kernel = known.kernel;
    launch.shape = known.shape;
    launch.unshaped = nullptr;
    return {name != nullptr ? name : known.kernel.name, where};
  }
  const Shape given = launch.shape;
  const Origin origin = prepare_launch(executor_->device().backend(), launch, name, where);
  known = {given, unshaped != nullptr ? unshaped->work : Work{}, unshaped != nullptr, launch.kernel, launch.shape};
  return origin;
}

void Recorder::launch(const Launch& launch, std::span<const Declared> accesses, const std::source_location& where) {
  if (!next_name_ && batch().expects(launch, accesses, where)) {
    // The caller's own pointers may have been freed since.
    if (!std::ranges::all_of(accesses, [](const Declared& access) { return access.region.owner != nullptr; }))
      as_step(batch().expected().origin, [&] { check_device_arguments(accesses); });
    return batch().add_expected(accesses);
  }
  Step step{.checks_keys = launch.unshaped != nullptr && launch.unshaped->key_count != 0, .launch = launch};
  const bool is_functor = launch.kernel.name != nullptr;
  if (is_functor) step.launch.shape.early_start = launch.items <= most_items_for_early_start;
  step.origin = prepare(step.launch, where);
  as_step(step.origin, [&] { check_device_arguments(accesses); });
  if (!hardware::is_empty(step.launch.shape.grid)) batch().add(step, accesses);
}

void Recorder::call(const Call& call, std::span<const Declared> accesses, const std::source_location& where) {
  DeviceState& device = executor_->device();
  const bool on_host = call.kind == CallKind::host;
  Step step = on_host
                  ? make_step(StepKind::host, LaneKind::host, {take_name("host"), where}, call.arguments)
                  : make_step(StepKind::on_stream, LaneKind::compute, {take_name("on_stream"), where}, call.arguments);
  step.invoke = call.invoke;
  step.capturing = call.capturing;
  step.is_repeatable = call.capturing.keyed && call.is_const;
  as_step(step.origin, [&] {
    if (!on_host) {
      device.backend().prepare_library_call();
      return check_device_arguments(accesses);
    }
    for (std::size_t i = 0; i < accesses.size(); ++i) {
      if (is_passed(accesses[i])) require_host_access(device, kind_of(device, accesses[i].region), i + 1);
    }
  });
  batch().add(step, accesses);
}

void Recorder::copy(const CopyRequest& request, const std::source_location& where) {
  const Origin origin{take_name("copy"), where};
  as_step(origin, [&] {
    const auto [from, to, element_bytes] = matched(request);
    if (is_empty(from)) return;
    const MemoryKind source = kind_of(executor_->device(), from);
    const MemoryKind destination = kind_of(executor_->device(), to);
    if (is_on_device(source) && is_on_device(destination)) {
      copy_in_stream(from, to, LaneKind::compute, Stage::compute, origin);
    } else if (!is_on_device(source) && !is_on_device(destination)) {
      batch().add(make_step(StepKind::host_copy, LaneKind::host, origin), copy_accesses(from, to));
    } else if (source == MemoryKind::pinned) {
      copy_in_stream(from, to, LaneKind::upload, Stage::upload, origin);
    } else if (destination == MemoryKind::pinned) {
      copy_in_stream(from, to, LaneKind::download, Stage::download, origin);
    } else {
      const auto budget = std::make_shared<Budget>(size_bytes(from), executor_->settings().priority);
      copy_staged(source == MemoryKind::ordinary ? StagedCopy{Direction::upload, {from}, to, budget}
                                                 : StagedCopy{Direction::download, {to}, from, budget},
                  origin);
    }
  });
}

void Recorder::copy_in_stream(const Region& from, const Region& to, LaneKind lane, Stage stage, const Origin& origin) {
  Step step = make_step(StepKind::copy, lane, origin);
  step.stage = stage;
  if (lane != LaneKind::compute && size_bytes(from) <= executor_->settings().most_bytes_by_kernel) {
    step.by_kernel = true;
    step.lane = LaneKind::compute;
  }
  batch().add(step, copy_accesses(from, to));
}

void Recorder::copy_staged(const StagedCopy& copy, const Origin& origin) {
  const bool upload = copy.direction == Direction::upload;
  ArgumentList list{copy};
  Step step = make_step(StepKind::staged_copy, upload ? LaneKind::staged_upload : LaneKind::staged_download, origin,
                        list.view());
  step.stage = upload ? Stage::upload : Stage::download;
  batch().add(step,
              upload ? copy_accesses(copy.host.memory, copy.device) : copy_accesses(copy.device, copy.host.memory));
}

void Recorder::fill(const Declared& to, const Arguments& pattern, const std::source_location& where) {
  const Origin origin{take_name("fill"), where};
  as_step(origin, [&] {
    if (pattern.types[0].size > max_pattern_bytes) {
      throw UsageError{"elements of " + std::to_string(pattern.types[0].size) + " bytes, but fill takes up to " +
                       std::to_string(max_pattern_bytes) + "; use for_each"};
    }
    if (is_empty(to.region)) return;
    const bool on_device = is_on_device(kind_of(executor_->device(), to.region));
    batch().add(on_device ? make_step(StepKind::fill, LaneKind::compute, origin, pattern)
                          : make_step(StepKind::host_fill, LaneKind::host, origin, pattern),
                {&to, 1});
  });
}

void Recorder::after(const Ref<Snapshot>& snapshot, const std::source_location& where) {
  ArgumentList list{snapshot};
  open()->batch.add(gate_step(list, {"after", where}), {});
}

void Recorder::after(const Ticket& ticket, const std::source_location& where) {
  const Ref<Receipt>& receipt = Core::state(ticket);
  if (!receipt) return;
  const auto events = receipt->executor->events_for(*receipt);
  if (events && &receipt->executor->device() == &executor_->device()) {
    for (const Ref<Snapshot>& snapshot : *events) after(snapshot, where);
    return;
  }
  const auto record = [&](const Call& call) {
    Step step = make_step(StepKind::host, LaneKind::host, {"after", where}, call.arguments);
    step.invoke = call.invoke;
    step.barrier = true;
    open()->batch.add(step, {});
  };
  with_call<CallKind::host>(record, AwaitTicket{ticket});
}

}  // namespace braid::detail
