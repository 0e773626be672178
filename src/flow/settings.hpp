#pragma once

#include <braid/flow.hpp>

#include "flow/planner.hpp"

namespace braid::detail {

class StageClock;

inline constexpr int most_batches_in_flight = FlowOptions{}.max_in_flight;

/// A flow's options, checked and with the environment applied.
struct FlowSettings {
  Mode mode = Mode::automatic;
  std::uint64_t seed = 0;
  LaneBounds lanes{};
  bool follow_default_stream = true;
  int priority = 0;
  std::size_t max_in_flight = 1;
  /// Copies to and from pinned memory up to this size are kernels.
  std::size_t most_bytes_by_kernel = 0;
  bool graphs_for_batches = false;
  bool graphs_for_loops = false;
  /// Whether batches use a few sets of memory in turn, and are meant to overlap.
  bool batches_take_slots = false;
  /// Times every step, if set; it outlives the flow.
  StageClock* clock = nullptr;
};

inline bool overlaps_steps(Mode mode) { return mode != Mode::serial && mode != Mode::shuffled; }

/// `braid_mode` is the value of `BRAID_MODE`, or null. Throws `UsageError`.
FlowSettings resolve_settings(const FlowOptions& options, const char* braid_mode);

}  // namespace braid::detail
