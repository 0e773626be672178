#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "device/op.hpp"
#include "device/snapshot.hpp"
#include "memory/overlap.hpp"
#include "memory/region.hpp"
#include "transfer/route.hpp"

namespace braid::detail {

/// A lane runs its steps in order. The first three kinds are streams, the rest braid's threads.
enum class LaneKind : std::uint8_t { compute, upload, download, host, staged_upload, staged_download };
inline constexpr std::size_t lane_kind_count = 6;

inline bool is_stream(LaneKind kind) { return kind <= LaneKind::download; }

/// An operation with its place in a flow. A new field needs its place in `with_identity`.
///
/// A staged copy's one argument is a `StagedCopy`, a loop's is a `Loop`, and a wait's is the `Ref<Snapshot>` of its
/// event.
struct Step {
  Op op = {};
  LaneKind lane = LaneKind::compute;
  CopyTraits copy = {};
  /// Every later step follows it.
  bool barrier = false;
  /// It keeps its place in program order: it follows every earlier step, and every later one follows it.
  bool in_order = false;
  /// It may touch memory that it does not declare.
  bool is_opaque = false;
  /// It was given a bare pointer to pageable memory, which kernels can use on some systems.
  bool reaches_pageable = false;
  /// It may write the caller's pinned memory.
  bool writes_pinned = false;
  /// A kept copy from pageable memory that was not lent, and so takes its value at each replay.
  bool takes_value = false;
  /// A copy on behalf of another part of braid. No CUDA call of the caller's may meet it, and whoever records an upload
  /// has waited for the default stream.
  bool is_internal = false;
  /// It may raise the flow's alarm.
  bool checks_keys = false;
  /// A callable with a key that does not change itself, so that equal steps do equal work.
  bool is_repeatable = false;
  /// It is the reason that its batch keeps some buffer alive.
  bool adds_owner = false;
};

inline std::span<const Declared> accesses_of(const Step& step) { return accesses_of(step.op); }

/// Whether steps with these accesses must keep their order.
inline bool conflict(const Declared& a, const Declared& b) {
  return (is_write(a) || is_write(b)) && overlap(a.region, b.region);
}

inline bool is_staged(const Step& step) { return step.op.mover == Mover::staging; }

/// Work for the CPUs that runs none of the caller's code, so that a stream can do it by host functions.
inline bool is_own_host_work(const Step& step) {
  return step.op.mover == Mover::cpu || (is_staged(step) && !step.is_internal);
}

/// A callable that says nothing of what it uses may read any of the caller's variables, which change or go once the
/// call that records it has returned.
inline bool must_be_called_at_once(const Step& step) {
  return step.op.kind == OpKind::library_call && step.in_order && !step.op.capturing.keyed &&
         std::ranges::all_of(accesses_of(step), is_empty, &Declared::region);
}

/// Whether CUDA allows the step in a graph.
inline bool fits_in_graph(const Step& step) {
  const Op& op = step.op;
  const bool moves_bytes = op.kind == OpKind::copy || op.kind == OpKind::fill;
  return op.kind == OpKind::kernel || (moves_bytes && op.mover <= Mover::kernel) || op.capturing.allowed;
}

/// A copy's step, in the lane that its route calls for.
inline Step copy_step(const Op& copy, const Route& route) {
  Step step{.op = copy, .copy = route.traits};
  step.op.mover = route.mover;
  const bool upload = route.traits.crossing == Crossing::upload;
  if (route.mover == Mover::cpu) step.lane = LaneKind::host;
  if (route.mover == Mover::staging) step.lane = upload ? LaneKind::staged_upload : LaneKind::staged_download;
  if (route.has_copy_stream) step.lane = upload ? LaneKind::upload : LaneKind::download;
  return step;
}

/// A step that makes all later ones wait for the snapshot, which must outlive its recording.
inline Step gate_step(ArgumentList<Ref<Snapshot>>& snapshot, const Origin& origin) {
  Step step{.op = {.kind = OpKind::wait, .origin = origin, .launch = {.arguments = snapshot.view()}}, .barrier = true};
  step.op.handle = argument_of<Ref<Snapshot>>(step.op)->event();
  return step;
}

}  // namespace braid::detail
