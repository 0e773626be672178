// What the command and the environment can tell braid's library, and its thresholds. None of them changes a result.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace braid::shim {

/// Names of mechanisms, with commas between them.
inline constexpr const char* without_variable = "BRAID_RUN_WITHOUT";
inline constexpr const char* quiet_variable = "BRAID_RUN_QUIET";

enum class Mechanism : std::uint8_t { queue, graphs, queries, host_functions, kernel_limits, staging, timing, bypass };
inline constexpr auto mechanism_names = std::to_array<std::string_view>(
    {"queue", "graphs", "queries", "host-functions", "kernel-limits", "staging", "timing", "bypass"});

struct Settings {
  static Settings from_environment();

  [[nodiscard]] bool has(Mechanism mechanism) const { return !is_off.at(static_cast<std::size_t>(mechanism)); }

  std::array<bool, mechanism_names.size()> is_off = {};
  bool is_quiet = false;
  bool launches_block = false;
  /// This process's share, where several ranks have the same ones.
  unsigned cpus = 1;
};

namespace policy {

/// Handing a launch to another thread loses where a wait follows fewer than this.
inline constexpr unsigned min_run = 8;
/// Examining a call takes 0.3 µs, which is 5% of a program with nothing but shorter runs. It stops after so many.
inline constexpr unsigned short_runs_before_bypass = 32;
/// The queue's start cost a sorting program 140 µs on an H200, which is 2% of what so many launches take.
inline constexpr std::uint64_t work_before_queueing = 2048;
/// About as many as the driver itself lets a program run ahead.
inline constexpr std::size_t queue_slots = 1024;
/// A launch that takes this long is waiting for room in a stream, which may itself be waiting for a later call.
inline constexpr std::chrono::milliseconds stall_time{250};

/// When the program's thread calls the driver again after the queue's has, each finds the driver's data in the other's
/// cache. That costs about as much as so many calls.
inline constexpr int calls_lost_in_a_handback = 3;
/// The queue rests once the waits for it exceed its savings by this.
inline constexpr std::chrono::microseconds min_allowed_loss{250};
/// A kernel's first launch waits for the queue, which says nothing of the later ones.
inline constexpr std::chrono::microseconds loss_for_a_new_kernel{50};
/// Once kernels have been queued that could make a graph. Until graphs are earned and built, a queue may well lose.
inline constexpr std::chrono::milliseconds max_allowed_loss{10};
/// Of past savings, no more than this is set against later waits.
inline constexpr std::chrono::milliseconds max_balance{100};
/// A trial and its rest last so many times its loss, and twice as long as the last, until the savings have reached
/// their limit again. So the first retry comes after 25 ms to a second, according to the loss.
inline constexpr int period_for_each_loss = 100;
inline constexpr std::chrono::seconds max_period{64};
/// During a rest, only one operation in so many is examined, to look at the clock.
inline constexpr unsigned work_for_each_look = 256;
/// A prime, so that a loop's calls are sampled in turn.
inline constexpr unsigned calls_for_each_sample = 61;

/// A graph holds a power of two of kernels between these.
inline constexpr std::size_t min_chain = 4;
inline constexpr std::size_t max_chain = 32;
inline constexpr unsigned occurrences_before_building = 3;
inline constexpr std::size_t max_graphs = 128;
/// After the first nodes, so many kernels must be issued for each node that is built. Building then stays a small part
/// of the issuing, even if no graph is ever used again.
inline constexpr std::size_t kernels_for_each_node = 128;
inline constexpr std::size_t free_nodes = 1024;
/// A node must also be earned, since the start and since the latest timing event: by as many single launches, or by
/// this many kernels in graphs. On an H100, a single launch took 4.5 µs, a kernel in a graph 1.05 and building a node
/// 4.4. So building adds under 1% to what the program times, or less than graphs have saved in it. Without
/// that saving, the smallest graph takes 512 launches after a timing event.
inline constexpr std::size_t kernels_in_graphs_for_each_node = 8;

/// A kernel's parameters are queried when a launch of it could first be queued. Past these limits, the cache of that
/// kind is cleared and fills again.
inline constexpr std::size_t max_remembered = 65536;
inline constexpr std::size_t max_shapes_of_a_kernel = 32;

inline constexpr std::size_t min_staged_bytes = std::size_t{16} << 20U;
/// Pinning the slots and starting the threads took 10 to 16 ms on an H200, about what staging saves on so much.
inline constexpr std::size_t bytes_before_pinning = std::size_t{128} << 20U;
/// Of that cost, what the copy at hand does not win back may be one part in so many of the copying so far. So
/// staging starts after 2 GiB in copies of 64 MiB, or 3.5 GiB in copies of 16 MiB.
inline constexpr std::size_t copying_for_each_loss = 32;
/// With four, downloads fell from 92% of a pinned copy's rate to 79%; with eight, uploads from 95% to 77%.
inline constexpr std::size_t staging_slots = 6;
/// The threads are divided among so many slots at once, so that a slow one holds up few others.
inline constexpr std::size_t slots_with_cpus = 2;
inline constexpr std::size_t max_staging_threads = 12;
inline constexpr std::size_t staging_slot_bytes = std::size_t{8} << 20U;

}  // namespace policy
}  // namespace braid::shim
