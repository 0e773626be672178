// The thresholds of a device's pools, memos and graphs. None of them changes a result.
#pragma once

#include <cstddef>

namespace braid::detail::policy {

// The pools of small blocks

inline constexpr std::size_t min_block_bytes = 256;
inline constexpr std::size_t max_pooled_block_bytes = std::size_t{16} << 20U;
inline constexpr std::size_t max_idle_bytes = std::size_t{64} << 20U;

// What streams keep alive

inline constexpr std::size_t operations_between_polls = 32;
/// An event adds 2.7 µs to a launch of 4, which longer operations hide. What is held may outlast its work, so there
/// is little of it.
inline constexpr std::size_t max_held_buffers = 64;
inline constexpr std::size_t max_held_bytes = std::size_t{4} << 20U;

// Launches that need no second check

/// For each thread.
inline constexpr std::size_t launches_remembered = 32;

// Captures that join another graph as kernels, and not as a child

/// Each is then patched by a call of its own.
inline constexpr std::size_t max_spliced_kernels = 8;

}  // namespace braid::detail::policy
