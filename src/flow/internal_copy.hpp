#pragma once

#include "base/blame.hpp"
#include "transfer/route.hpp"
#include "transfer/transfer.hpp"

namespace braid::detail {

/// A copy between the device and the host on behalf of another part of braid, which has checked both sides.
struct InternalCopy {
  StagedCopy sides;
  /// False if the device can address the host's side.
  bool is_pageable = false;
  /// Nothing else is under way that it could overlap.
  bool is_alone = false;
  Origin origin;
};

inline Route route_copy(const InternalCopy& copy, const RouteOptions& options) {
  const StagedCopy& sides = copy.sides;
  CopyFacts facts{
      .region = sides.device, .memory = {}, .is_file = sides.host.file != nullptr, .is_alone = copy.is_alone};
  (sides.direction == Direction::upload ? facts.memory.source : facts.memory.destination) =
      copy.is_pageable || facts.is_file ? MemoryKind::pageable : MemoryKind::pinned;
  return route_copy(facts, options);
}

}  // namespace braid::detail
