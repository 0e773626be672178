// How a flow's copy travels.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/shortcuts.hpp"
#include "device/check.hpp"

namespace braid::detail {

/// Which way a copy crosses PCIe, if it does.
enum class Crossing : std::uint8_t { none, upload, download };

struct CopyFacts {
  /// The copy's shape, and its address on the device if it has a side there.
  Region region;
  /// A file counts as pageable memory.
  MemoryFacts memory;
  bool is_file = false;
  /// The pinned side stands in for pageable memory, and the caller's thread fills or empties it.
  bool is_prestaged = false;
  /// Nothing else is under way that it could overlap.
  bool is_alone = false;
};

struct RouteOptions {
  Shortcuts shortcuts;
  bool has_copy_streams = true;
  bool has_priority = false;
};

/// What a flow needs to know of a copy, once it is routed.
struct CopyTraits {
  Crossing crossing = Crossing::none;
  bool is_prestaged = false;
  Mover mover_in_graph = Mover::driver;
  /// Overlapping it with other steps matters more than the cost of its launch.
  bool gains_by_overlap = false;
  /// CUDA cannot patch its node.
  bool is_unpatchable = false;
};

struct Route {
  Mover mover = Mover::driver;
  /// Whether it goes in a stream for copies of its direction, and not among the kernels.
  bool has_copy_stream = false;
  CopyTraits traits = {};
};

Route route_copy(const CopyFacts& copy, const RouteOptions& options);

/// When the caller's thread could move a copy's pageable side through pinned memory itself, so that the copy is routed
/// as prestaged: an upload as it is recorded, the download of `read`, a batch's copies of one direction as it is waited
/// for, and a batch's last downloads as it is submitted.
enum class Prestaging : std::uint8_t { at_call, at_read, at_wait, at_submit };

/// The most bytes for which that gains; 0 if its shortcut is off.
std::size_t max_prestaged_bytes(Prestaging when, Shortcuts shortcuts);

}  // namespace braid::detail
