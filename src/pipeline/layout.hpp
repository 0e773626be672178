// How a pipeline's arrays are cut into chunks and slots. Nothing here touches a device.
#pragma once

#include <braid/pipeline.hpp>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace braid::detail {

/// Kernels of neighbouring chunks overlap, so that one's last wave does not idle the GPU.
inline constexpr int bulk_streams = 4;
/// CUDA has this many hardware queues by default.
inline constexpr std::size_t max_fed_streams = 8;
/// A feed's chunk is issued by another thread only beside a longer read: a shorter one hides less than the wake-up
/// costs. A read that takes as long as so many issues is evidently waiting for its data.
inline constexpr std::chrono::microseconds min_offloaded_read{8};
inline constexpr int issues_in_a_waiting_read = 2;
/// After so many, the caller issues one itself, to time it again.
inline constexpr int max_offloaded_in_a_row = 16;

struct ArrayShape {
  std::size_t element_bytes = 1;
  AccessMode mode = AccessMode::read;
  Halo halo;
  /// Where it starts in memory; 0 for a file, whose output never overwrites its input.
  std::uintptr_t address = 0;
  /// Whether it passes through the pinned ring.
  bool staged = false;
  /// Whether it is a source or a sink, or a file that is used as one.
  bool fed = false;
  Ratio ratio = {};
};

/// An array's elements for so many of the run's. It saturates.
std::size_t scaled(std::size_t count, const Ratio& ratio);

inline bool is_input(AccessMode mode) { return mode != AccessMode::write; }
inline bool is_output(AccessMode mode) { return mode != AccessMode::read; }
/// An `inout` file is fed only on its way out.
inline bool is_source(const ArrayShape& array) { return array.fed && array.mode == AccessMode::read; }

struct Layout {
  /// It may be `unknown_length`, and there are then more chunks than any run reaches.
  std::size_t size = 0;
  std::size_t chunk_size = 0;
  std::size_t chunks = 0;
  std::size_t depth = 0;
  /// A chunk is written back only after this many later ones have been read.
  std::size_t lag = 0;
  /// For each array: where its slots start in device memory, how far apart they are, and how many.
  struct Slots {
    std::size_t offset;
    std::size_t stride;
    std::size_t count;
  };
  std::vector<Slots> slots;
  std::size_t device_bytes = 0;
  /// The larger of the bytes going in and coming out.
  std::size_t one_way_bytes = 0;
  /// Whether any array is fed.
  bool fed = false;
};

/// A chunk's elements in one array: its own, and the halo that fits around them.
struct Window {
  std::size_t offset = 0;
  std::size_t size = 0;
  Halo halo;

  [[nodiscard]] std::size_t first() const { return offset - halo.before; }
  [[nodiscard]] std::size_t length() const { return halo.before + size + halo.after; }
};

Window window_of(const Layout& layout, std::size_t chunk, const ArrayShape& array);

/// One chunk that is too small for streams, staging threads or timing to pay for themselves.
bool is_small(const Layout& layout);

/// Throws `UsageError` for options that contradict each other or leave no room for one chunk.
Layout plan_layout(std::size_t size, std::span<const ArrayShape> arrays, const PipelineOptions& options,
                   const Profile& profile);

/// The input was found to end at `size` while `chunk` was being read.
void end_layout(Layout& layout, std::size_t size, std::size_t chunk);

}  // namespace braid::detail
