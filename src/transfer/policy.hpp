// The thresholds of copies. None of them changes a result.
#pragma once

#include <chrono>
#include <cstddef>

namespace braid::detail::policy {

// Routes

/// At twice this, overlapping a copy gains more than handing it to another stream or thread costs.
inline constexpr std::size_t max_bytes_among_kernels = std::size_t{512} << 10U;
/// About 2 µs on PCIe. Between a graph's kernels, a copy engine takes some 5 µs longer than a kernel over such a copy.
inline constexpr std::size_t max_short_bytes = std::size_t{64} << 10U;
/// Between kernels of one stream, a copy by a kernel saves the hand-over to a copy engine and back.
inline constexpr std::size_t max_bytes_by_kernel_in_line = std::size_t{128} << 10U;
/// Copy engines ignore priorities, and their queues stall at any stream's copy that waits for a kernel.
inline constexpr std::size_t max_bytes_by_kernel_with_priority = std::size_t{1} << 20U;
/// A longer copy of pageable memory ends sooner through the ring, where staging overlaps PCIe.
inline constexpr std::size_t max_taken_bytes = std::size_t{8} << 20U;

// Staging through the ring

/// More threads than this only fight over the memory bus.
inline constexpr std::size_t max_ring_threads = 32;
inline constexpr std::size_t slots_per_thread = 2;
inline constexpr std::size_t min_ring_slots = 8;
/// PCIe idles for some 4 µs between separate copies. So while it has this many pieces to move, others wait until
/// as many can go in one call: 7% quicker for an upload.
inline constexpr std::size_t pieces_together = 4;
/// Polling gives way to naps once the GPU is evidently busy with something long.
inline constexpr std::chrono::microseconds ring_nap{50};
/// It stays in a core's cache. Where host memory is the limit, whole slots of twice this were 10 to 30% slower.
inline constexpr std::size_t usual_piece_bytes = std::size_t{1} << 20U;
/// Smaller transfers are cut finer, so that several threads share them.
inline constexpr std::size_t min_piece_bytes = std::size_t{256} << 10U;
inline constexpr std::size_t pieces_wanted = 16;
inline constexpr std::size_t cache_bytes = std::size_t{16} << 20U;
/// With no upload to share the slots, whole ones made a download of 1 GiB 8 to 14% quicker, and steadier. A short one
/// would lose that again on emptying its last slot.
inline constexpr std::size_t long_download_bytes = std::size_t{256} << 20U;

// Staging within a stream

/// A host function pauses its stream for some 45 µs, so chunks of 8 MiB were a third slower than of 16. With these, the
/// pool can keep the slots of both directions.
inline constexpr std::size_t in_stream_chunk_bytes = std::size_t{12} << 20U;

// Copies between host memory

/// Some 50 µs of copying, which pays for handing it to another thread.
inline constexpr std::size_t bytes_a_copy_thread = std::size_t{512} << 10U;
/// These keep up with PCIe. With 16 on 16 CPUs, they got in the way of CUDA's own, and a download took 70% longer.
inline constexpr std::size_t max_copy_threads = 8;
/// Up to this, `memcpy` is quicker than streaming stores.
inline constexpr std::size_t max_memcpy_bytes = std::size_t{64} << 10U;
/// A core's prefetcher stops at each page's end, so a copy advances through several parts at once. On a Xeon, eight
/// make a staged pipeline 7% quicker.
inline constexpr std::size_t strands = 8;
inline constexpr std::size_t prefetch_bytes = 512;

}  // namespace braid::detail::policy
