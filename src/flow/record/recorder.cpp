#include "flow/record/recorder.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/blame.hpp"
#include "base/core.hpp"
#include "base/stack.hpp"
#include "device/addressing.hpp"
#include "flow/identity.hpp"
#include "flow/record/symbol_arguments.hpp"
#include "memory/region.hpp"

namespace braid::detail {
namespace {

bool is_pageable(DeviceState& device, const Region& region) {
  return region.owner == nullptr && !is_empty(region) &&
         device.backend().locate(region.data, 1).kind == MemoryKind::pageable;
}

Step call_step(const Call& call, const Origin& origin) {
  const bool on_host = call.kind == CallKind::host;
  return {.op = {.kind = on_host ? OpKind::host_call : OpKind::library_call,
                 .origin = origin,
                 .launch = {.arguments = call.arguments},
                 .invoke = call.invoke,
                 .capturing = call.capturing},
          .lane = on_host ? LaneKind::host : LaneKind::compute};
}

/// What a callable reads on the host as it is called cannot be compared with what it read before.
bool reads_host_memory(DeviceState& device, const Op& op, const Declarations& declared) {
  const auto is_on_host = [&](const void* bare) {
    return device.backend().locate(bare, 1).kind == MemoryKind::pageable;
  };
  return std::ranges::any_of(std::span{declared.bare, declared.bare_count}, is_on_host) ||
         UndeclaredUses::refers_to_local(op.launch.arguments, op.capturing.key) ||
         std::ranges::any_of(accesses_of(op), [&](const Declared& access) {
           return access.role == AccessRole::declared && is_pageable(device, access.region);
         });
}

/// For a launch that `may_become` the step.
[[gnu::noinline]] bool differs_only_in_numbers(const Launch& launch, const Declarations& declared, const Step& step) {
  const auto is_seen = [](const void* bare) { return could_be_address(reinterpret_cast<std::uintptr_t>(bare)); };
  return has_same_extent(launch, step) && have_same_addresses(launch.arguments, step.op.launch.arguments) &&
         std::ranges::all_of(std::span{declared.bare, declared.bare_count}, is_seen);
}

/// The caller may follow a submit with CUDA calls, which wait only for work in streams. What its present call waits for
/// stays with braid's threads, which are quicker.
void move_host_work_to_streams(Batch& batch, const Declared* awaited) {
  const auto is_awaited = [&](const Declared& access) { return awaited != nullptr && conflict(access, *awaited); };
  for (std::size_t index = 0; index < batch.size(); ++index) {
    if (!is_own_host_work(batch[index]) || std::ranges::any_of(accesses_of(batch[index]), is_awaited)) continue;
    Step moved = batch[index];
    moved.lane = moved.copy.crossing == Crossing::upload ? LaneKind::upload : LaneKind::download;
    batch.replace(index, moved);
  }
}

}  // namespace

Recorder::Recorder(DeviceState& device, const FlowSettings& settings, const FlowStatus& status, AlarmBox& alarm,
                   const Recycler& scratch)
    : device_(&device),
      settings_(&settings),
      status_(&status),
      alarm_(&alarm),
      scratch_(&scratch),
      known_spans_(status.waits),
      checker_(device, settings.policy.has(Shortcut::known_pointers) ? &known_spans_ : nullptr),
      undeclared_(device, host_uses_, settings.policy) {}

Batch& Recorder::open() {
  if (is_collecting())
    throw UsageError{"the body of keep or repeat_until only records steps; submit, wait and join outside it"};
  if (watcher_) watcher_(*open_);
  return *open_;
}

OpenBatch Recorder::hand_over(bool more_follow, const Declared* awaited) {
  if (open().has_own_host_work() && more_follow && settings_->follow_default_stream)
    move_host_work_to_streams(*open_, awaited);
  return {open_, more_follow, awaited};
}

const char* Recorder::take_name(const char* fallback) {
  if (!next_name_) return fallback;
  const std::string name = std::move(*next_name_);
  next_name_.reset();
  return batch().keep_name(name.c_str());
}

KeyCheck Recorder::key_check(const char* fallback, const std::source_location& where, std::size_t key_count) {
  const char* name = next_name_ ? next_name_->c_str() : fallback;
  KeyCheck check{as_step({name, where}, [this] { return alarm_->address(Core::wrap<Device>(*device_)); }),
                 {.where = where, .key_count = key_count}};
  undeclared_.ignore(check.alarm);
  std::string_view{name}.copy(check.step.name, sizeof check.step.name - 1);
  return check;
}

// Kernels and callables

/// Calls `record(arguments, declared, in_order)`, with each declared symbol at its address on the device.
template <class Record>
void Recorder::with_symbols(const Arguments& arguments, const Declarations& declared, const Origin& unnamed,
                            const Record& record) {
  bool has_symbol = false;
  try {
    has_symbol = !std::ranges::all_of(accesses_of(declared), [this](const Declared& access) {
      return checker_.is_known_addressable(access.region);
    }) && SymbolArguments::are_needed(*device_, declared);
  } catch (Error& error) {
    Blame::step(error, take_name(unnamed.name), unnamed.where);
    throw;
  }
  if (!has_symbol) return record(arguments, declared, false);
  const SymbolArguments resolved{*device_, arguments, declared};
  record(resolved.arguments(), resolved.declared(), resolved.writes_symbol());
}

void Recorder::launch(const Launch& launch, const Declarations& declared, const std::source_location& where) {
  const std::span accesses = accesses_of(declared);
  const Step* next = expected();
  if (next == nullptr || next_name_ || !settings_->policy.has(Shortcut::expected_launches) ||
      !may_become(launch, accesses, where, *next) || (declared.bare_count != 0 && !next->in_order))
    return check_and_add(launch, declared, where);
  const bool has_same_values = have_same_values(launch.arguments, next->op.launch.arguments);
  if (!has_same_values && !differs_only_in_numbers(launch, declared, *next))
    return check_and_add(launch, declared, where);
  // The caller's own pointers may have been freed since.
  if (!std::ranges::all_of(accesses, [](const Declared& access) { return access.region.owner != nullptr; }))
    as_step(next->op.origin, [&] { checker_.require_addressable(accesses); });
  has_same_values ? open_->add_expected(*next) : open_->add_expected(*next, launch.arguments);
}

/// Apart, so that a launch that is expected does not pay for its large frame.
[[gnu::noinline]] void Recorder::check_and_add(const Launch& launch, const Declarations& declared,
                                               const std::source_location& where) {
  with_symbols(launch.arguments, declared, {"launch", where},
               [&](const Arguments& arguments, const Declarations& resolved, bool in_order) {
                 Step step{.op = kernel_op(launch, resolved, {take_name(nullptr), where}),
                           .in_order = in_order,
                           .checks_keys = launch.unshaped != nullptr && launch.unshaped->key_count != 0};
                 step.op.launch.arguments = arguments;
                 checker_.check(step.op);
                 if (step.op.kind != OpKind::none) as_step(step.op.origin, [&] { add_examined(step, resolved); });
               });
}

bool Recorder::call(const Call& call, const Declarations& declared, const std::source_location& where) {
  const char* fallback = call.kind == CallKind::host ? "host" : "on_stream";
  bool is_due = false;
  with_symbols(call.arguments, declared, {fallback, where},
               [&](const Arguments& arguments, const Declarations& resolved, bool in_order) {
                 Step step = call_step(call, {take_name(fallback), where});
                 Op& op = step.op;
                 op.launch.arguments = arguments;
                 set_accesses(op, accesses_of(resolved));
                 step.in_order = in_order;
                 as_step(op.origin, [&] {
                   checker_.check(op);
                   op.capturing.keyed = op.capturing.keyed && !reads_host_memory(*device_, op, resolved);
                   step.is_repeatable = op.capturing.keyed && call.is_const;
                   add_examined(step, resolved);
                 });
                 is_due = must_be_called_at_once(step);
               });
  return is_due && !is_collecting();
}

void Recorder::add_examined(Step& step, const Declarations& declared) {
  const std::vector<Ref<Allocation>> buffers =
      undeclared_.examine(step, declared, status_->batches(), known_spans_.epoch());
  if (buffers.empty()) return add(step);
  // An empty access keeps its buffer alive.
  std::vector<Declared> accesses{declared.first, declared.first + declared.count};
  for (const Ref<Allocation>& buffer : buffers) accesses.push_back({{.owner = buffer.get()}});
  Step with_buffers = step;
  set_accesses(with_buffers.op, accesses);
  add(with_buffers);
}

// Copies and fills

std::optional<CheckedCopy> Recorder::check_copy(const CopyRequest& request, CopySource source,
                                                const std::source_location& where) {
  const Origin origin{take_name("copy"), where};
  return as_step(origin, [&] {
    if (request.from.owner == nullptr)
      refuse_local_of_body(source.container != nullptr ? source.container : request.from.data);
    return check(Sides{request.from, request.to}.op(origin, request.element_bytes), !source.is_lent);
  });
}

CheckedCopy Recorder::check_again(const Step& copy) {
  CheckedCopy checked = as_step(copy.op.origin, [&] { return check(copy.op, true).value(); });
  checked.memory.has_symbol = copy.in_order;
  checked.origin.name = batch().keep_name(checked.origin.name);
  return checked;
}

std::optional<CheckedCopy> Recorder::check(Op copy, bool takes_value) {
  const bool remembers = settings_->policy.has(Shortcut::known_allocations) && !is_collecting() && !open_->empty();
  known_spans_.enter_batch(remembers ? status_->batches().open : 0);
  MemoryFacts memory;
  try {
    memory = checker_.check(copy);
  } catch (...) {
    // No step holds what a refused copy named.
    known_spans_.enter_batch(0);
    throw;
  }
  if (copy.kind == OpKind::none) return std::nullopt;
  return CheckedCopy{copy.origin, source_of(copy), destination_of(copy), memory,
                     takes_value && memory.source == MemoryKind::pageable};
}

void Recorder::refuse_local_of_body(const void* address) const {
  if (is_collecting() && is_on_stack_below(address, collecting_frame_))
    throw UsageError{"the source is a local of the body, and is gone before the steps run; declare it outside"};
}

void Recorder::add_copy(const CheckedCopy& copy) {
  const bool upload = is_on_device(copy.memory.destination);
  const CopyFacts facts{
      .region = upload ? copy.to : copy.from, .memory = copy.memory, .is_prestaged = copy.is_prestaged};
  const Sides sides{copy.from, copy.to};
  Step step = copy_step(sides.op(copy.origin), route_copy(facts, route_options(*settings_)));
  // Kernels reach a symbol without declaring it.
  step.in_order = copy.memory.has_symbol;
  const bool lands_in_arena = copy.is_prestaged && is_on_device(copy.memory.source);
  step.writes_pinned = copy.memory.destination == MemoryKind::pinned && !lands_in_arena;
  step.takes_value = copy.takes_value && is_collecting();
  if (!is_staged(step)) return add(step);
  const StagedCopy staged{upload ? Direction::upload : Direction::download,
                          {upload ? copy.from : copy.to},
                          facts.region,
                          std::make_shared<Budget>(size_bytes(copy.from), settings_->priority)};
  ArgumentList list{staged};
  step.op.launch.arguments = list.view();
  add(step);
}

void Recorder::add_copy(const InternalCopy& copy) {
  const StagedCopy& staged = copy.sides;
  const bool upload = staged.direction == Direction::upload;
  const Sides sides = upload ? Sides{staged.host.memory, staged.device} : Sides{staged.device, staged.host.memory};
  Step step = copy_step(sides.op(copy.origin), route_copy(copy, route_options(*settings_)));
  step.is_internal = true;
  ArgumentList list{staged};
  if (is_staged(step)) step.op.launch.arguments = list.view();
  store(step);
}

void Recorder::fill(const Declared& to, const Arguments& pattern, const std::source_location& where) {
  Step step{fill_op(to, pattern, {take_name("fill"), where})};
  as_step(step.op.origin, [&] {
    step.op.mover = Mover::undecided;
    const MemoryFacts memory = checker_.check(step.op);
    if (step.op.kind == OpKind::none) return;
    const bool on_device = is_on_device(memory.destination);
    step.op.mover = on_device ? Mover::driver : Mover::cpu;
    step.lane = on_device ? LaneKind::compute : LaneKind::host;
    step.in_order = memory.has_symbol;
    step.writes_pinned = memory.destination == MemoryKind::pinned;
    add(step);
  });
}

// Steps that only wait

void Recorder::after(const Ref<Snapshot>& snapshot, const std::source_location& where) {
  open();
  ArgumentList list{snapshot};
  Step step = gate_step(list, {"after", where});
  add(step);
}

void Recorder::after(const Call& call, const std::source_location& where) {
  open();
  Step step = call_step(call, {"after", where});
  step.barrier = true;
  add(step);
}

// Steps that are kept

Ref<KeptBatch> Recorder::collect(const Callback<>& body) {
  Ref<KeptBatch> kept = make_ref<KeptBatch>();
  Batch* outer = std::exchange(collecting_, &kept->batch);
  const void* outer_frame = std::exchange(collecting_frame_, __builtin_frame_address(0));
  const std::exception_ptr error = failure_of(body);
  collecting_ = outer;
  collecting_frame_ = outer_frame;
  if (error) std::rethrow_exception(error);
  return kept;
}

void Recorder::add_again(Step step) {
  Op& op = step.op;
  if (op.origin.name != op.launch.kernel.name) op.origin.name = open_->keep_name(op.origin.name);
  // What a callable's pointers meet depends on the steps that are unfinished now.
  if (op.invoke != nullptr && !step.is_opaque) return add_examined(step, {op.accesses, op.access_count});
  add(step);
}

bool Recorder::loop(Region stop, const CountHere& max_iterations, const Callback<>& body) {
  Step step{.op = {.kind = OpKind::loop, .origin = {take_name("repeat_until"), max_iterations.where}}};
  std::vector<Declared> accesses;
  as_step(step.op.origin, [&] {
    step.in_order = resolve_symbol(*device_, stop);
    if (size_bytes(stop) != sizeof(int)) throw UsageError{"the flag must be one int"};
    if (max_iterations.count > PTRDIFF_MAX) throw UsageError{"the cap on iterations is negative"};
    accesses.push_back({stop, AccessMode::read, AccessRole::argument});
    checker_.require_addressable(accesses);
  });

  const Loop loop{collect(body), reinterpret_cast<const int*>(stop.data), max_iterations.count};
  const Batch& steps = loop.body->batch;
  bool is_due = false;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Step& inner = steps[index];
    if (!fits_in_graph(inner)) {
      as_step(inner.op.origin, [] {
        throw UsageError{
            "a loop on the device holds only kernels, fills, copies of device or pinned memory and capturable steps"};
      });
    }
    is_due = is_due || must_be_called_at_once(inner);
    step.in_order = step.in_order || inner.in_order;
    step.is_opaque = step.is_opaque || inner.is_opaque;
    step.reaches_pageable = step.reaches_pageable || inner.reaches_pageable;
    step.writes_pinned = step.writes_pinned || inner.writes_pinned;
    accesses.insert(accesses.end(), accesses_of(inner).begin(), accesses_of(inner).end());
  }
  ArgumentList list{loop};
  step.op.launch.arguments = list.view();
  set_accesses(step.op, accesses);
  step.checks_keys = steps.checks_keys();
  if (!steps.empty()) add(step);
  return is_due && !is_collecting();
}

// Into the batch

void Recorder::add(Step& step) {
  for (const Declared& access : accesses_of(step)) {
    if (access.region.owner != nullptr) access.region.owner->note_use_by(scratch_);
  }
  if (!is_collecting() && (step.op.kind != OpKind::kernel || step.reaches_pageable))
    host_uses_.note(step, status_->batches());
  store(step);
}

/// The step that comes next, if the open batch is repeating the model that was forecast for it.
inline const Step* Recorder::expected() {
  if (is_collecting()) return nullptr;
  if (open_->empty() && status_->likely_next) open_->expect(status_->likely_next);
  return open_->expected();
}

void Recorder::store(const Step& step) {
  const Step* next = expected();
  if (next == nullptr || !is_same_but_for_values(step, *next)) return batch().add(step);
  const Arguments& arguments = step.op.launch.arguments;
  if (have_same_values(arguments, next->op.launch.arguments)) return open_->add_expected(*next);
  open_->add_expected(*next, arguments);
}

}  // namespace braid::detail
