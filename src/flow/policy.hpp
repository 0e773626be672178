// A flow's tuning: its thresholds, the shortcuts in force, and the clock. None of it changes a result. The
// layers below add their own thresholds to the same namespace.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "base/shortcuts.hpp"
#include "device/backend.hpp"

namespace braid::detail {

/// Where the timed decisions get their times.
class PolicyClock {
 public:
  PolicyClock() = default;
  PolicyClock(const PolicyClock&) = delete;
  PolicyClock& operator=(const PolicyClock&) = delete;
  virtual ~PolicyClock() = default;

  virtual double host_us() = 0;
  /// Between two complete events.
  virtual double device_us(Backend& backend, NativeEvent start, NativeEvent end) = 0;
};

/// It lives for ever.
PolicyClock& real_clock();

struct Policy {
  [[nodiscard]] bool has(Shortcut shortcut) const noexcept { return shortcuts.has(shortcut); }

  Shortcuts shortcuts = current_shortcuts();
  /// It outlives the flow. With none, nothing is timed.
  PolicyClock* clock = nullptr;
};

namespace policy {

// Lanes

/// Unless the caller sets a number, kernels get as many streams as CUDA has hardware queues by default; and small ones
/// as many as the GPU could hold of them at once, up to the second figure. 32 chains of long one-block kernels took 4.4
/// times as long on 8 streams as on 32.
inline constexpr std::size_t usual_streams = 8;
inline constexpr std::size_t max_streams = 32;
/// A flow has a claim on the hardware queues for this long after a submit, since an urgent one is idle between its
/// requests. It looks at the others' claims once in the second time.
inline constexpr double queue_claim_us = 1e6;
inline constexpr double queue_claims_seen_us = 1e3;
/// Host steps often block, so even a small machine runs a few at once.
inline constexpr unsigned min_host_lanes = 8;
inline constexpr unsigned max_host_lanes = 32;
/// Enough staged copies under way to keep every staging thread fed.
inline constexpr std::size_t staged_lanes = 8;
/// For each kind. Lanes past a flow's bounds are made only so that a step need not queue behind an unrelated host step.
inline constexpr std::size_t max_spare_lanes = 256;

// Recording

/// Making a model costs about as much as recording a batch.
inline constexpr unsigned repeats_before_model = 8;
inline constexpr std::size_t addresses_remembered = 256;
/// Neighbouring steps mostly share buffers, and looking among the latest owners is cheaper than counting atomically.
inline constexpr std::size_t recent_owners = 4;
/// The uses of host memory by batches that have ended are forgotten when all uses have doubled, and grown by this.
inline constexpr std::size_t host_uses_before_sweep = 256;
/// Pinning costs most of a millisecond a MiB, so the blocks for copies that are staged at the call start small and
/// double.
inline constexpr std::size_t first_arena_block_bytes = std::size_t{64} << 10U;
inline constexpr std::size_t usual_arena_block_bytes = std::size_t{2} << 20U;
inline constexpr std::size_t max_arena_bytes = std::size_t{32} << 20U;
/// Each is compared with every other step of its batch.
inline constexpr std::size_t max_copies_staged_in_wait = 16;
/// Reusing a busy temporary orders steps that may be independent, so a size gets a block for each of a flow's default
/// streams before any is reused, as long as that is cheap.
inline constexpr std::size_t temporaries_in_rotation = 8;
inline constexpr std::size_t max_bytes_in_rotation = std::size_t{128} << 20U;

// Short downloads into pageable memory

/// A host function takes about this long to deliver one, so polling for as long at most doubles the cost.
inline constexpr double max_download_poll_us = 45;
/// After one has not landed in that time, so many batches do not try.
inline constexpr unsigned batches_after_late_download = 64;

// Planning

/// An event costs about as much as a launch, so most steps get none, and a later batch that needs one must settle for
/// the end of its lane. Loops repeat, so the planner remembers which steps were needed, for this many batches; a new
/// flow's first steps get events in any case.
inline constexpr std::uint64_t batches_remembered = 16;
inline constexpr std::uint64_t steps_before_experience = 16;
/// Triple buffering comes round in three.
inline constexpr std::ptrdiff_t max_cycle = 3;
/// Up to so many conflicts are all listed. A stencil in three dimensions has 54 for a read and a write.
inline constexpr std::size_t conflicts_an_access = 32;
inline constexpr std::size_t conflicts_in_any_batch = 4096;
/// The planner forgets the accesses of steps that have ended when its map has doubled, and grown by this.
inline constexpr std::size_t accesses_before_sweep = 1024;

// Which batches get graphs

inline constexpr std::size_t max_cached_topologies = 32;
inline constexpr std::size_t max_steps_in_graphs = 2048;
/// One launch for one kernel leaves nothing to share.
inline constexpr std::size_t min_gainful_nodes = 2;
/// Building costs about three runs on streams.
inline constexpr unsigned occurrences_before_building = 3;
/// Each topology that is dropped with fewer uses doubles the occurrences that the next needs, up to so many more.
inline constexpr std::uint64_t uses_that_pay = 8;
inline constexpr unsigned max_extra_occurrences = 1024;
inline constexpr std::size_t topologies_watched = 1024;
/// Up to so many sets of addresses that alternate get a graph each, once they have done so this often.
inline constexpr std::size_t max_address_sets = 8;
inline constexpr unsigned returns_before_own_graphs = 16;

// Which keep them. Times are in launches: what a plain kernel's launch costs this host.

/// Measured on the hosts of an H100 and an H200, and used until the flow has timed enough of its own.
inline constexpr double usual_launch_us = 4;
/// A step takes the GPU this long however quick the host is; and a launch that takes longer than the other is waiting.
inline constexpr double min_launch_us = 2.5;
inline constexpr double max_launch_us = 16;
/// The median of the latest so many counts. After the first ones, one launch in so many is timed.
inline constexpr std::size_t min_launches_timed = 5;
inline constexpr std::size_t launches_timed = 15;
inline constexpr std::uint64_t launches_between_timings = 256;
/// Launches of one graph never overlap, and whatever follows one follows all of it. That costs nothing if each batch
/// needs the last, but graphs then gain little on steps longer than the first figure. Otherwise they lose once steps
/// are longer than a launch. A captured step counts as all its launches. Batches that each need the last keep their
/// graph if they have a critical path, since only a graph can give that path priority.
inline constexpr double slow_chained_step_launches = 5;
inline constexpr double slow_independent_step_launches = 1;
/// A slot's graph overlaps other slots' unless they share state, which on streams orders only the steps that use it.
inline constexpr double slow_step_in_a_slot_launches = 2;
/// One launch of a graph in so many is timed, and a topology that is sent back to streams stays there for as many uses.
inline constexpr std::uint64_t uses_between_timings = 1024;
/// A body's first capture and instantiation, generously: on an H200, a graph of 4 kernels cost a loop of 12 iterations
/// 0.23 ms more than it saved.
inline constexpr double launches_in_a_build = 250;
/// So many changes in a row that CUDA cannot patch send it back too.
inline constexpr unsigned max_rebuilds_in_a_row = 3;

// The trials of a graph against other forms of it

inline constexpr std::uint64_t uses_before_trial = 16;
/// Each branch of a graph costs a launch about 1 µs, which short steps and those that fill the GPU never gain back. A
/// stencil's step with 20 branches took 27% less with 8; but 16 chains of one-block kernels take twice as long.
inline constexpr std::size_t few_branches = 8;
/// A guess at a kernel's time, for sharing out branches.
inline constexpr double threads_that_double_a_step = 100'000;
/// A kernel behind a join cannot use programmatic dependent launch, so short steps that are nearly a chain may be
/// quicker as one: 7% for a tile filter. A smaller graph cannot be timed well enough to tell.
inline constexpr double nearly_a_chain = 0.75;
inline constexpr std::size_t min_steps_tried_as_chain = 32;
/// Three each, since the first launches of a graph can take far longer than the rest.
inline constexpr unsigned trial_samples = 6;
inline constexpr unsigned max_trial_attempts = 32;
/// One launch of a short graph is mostly latency, which a loop hides and which varies more than its forms differ.
/// So a sample goes on for as many more launches as fit in this time, up to the second figure.
inline constexpr double trial_loop_launches = 240;
inline constexpr unsigned max_trial_loop = 8;
/// Single launches of a large stencil's graph differ by 4%. Priorities gain it as much, of which short loops show a
/// third.
inline constexpr double clear_gain = 0.97;
inline constexpr double clear_gain_in_loops = 0.995;
/// The host's time counts, since the device's alone flatters many branches: a stencil's graph that took 38 µs once, and
/// the host 24, took 50 in a loop; its rival took 39 and 11, and 38 in a loop. It counts only so far, since a long
/// graph hides it, and a call may wait for room in CUDA's queue.
inline constexpr double max_trial_host_launches = 8;

// Keeping pace with the device

/// Learning what has ended takes an event and a query, about 2 µs, so it is done once in so many steps. A batch counts
/// as several, since each holds storage.
inline constexpr std::size_t work_between_polls = 512;
inline constexpr std::size_t work_of_a_batch = 16;
/// A wait that leaves so few batches has done a poll's job.
inline constexpr std::size_t few_in_flight = 8;
/// Under a larger cap on batches in flight, the events that polling leaves are close enough together.
inline constexpr std::size_t max_tight_cap = 128;
/// A caller this far ahead of the device waits, so that memory stays bounded. Empty submissions count only here.
inline constexpr std::size_t max_submissions_in_flight = 16384;
/// So does one with more destroyed buffers still in use than the first figure, if they hold more than the second or an
/// eighth of the device.
inline constexpr std::size_t orphans_always_allowed = 2;
inline constexpr std::size_t max_orphan_bytes = std::size_t{1} << 30U;
inline constexpr std::size_t max_spare_submissions = 128;
/// How long a ticket's poll tries for the flow's lock: longer than a usual batch takes to issue.
inline constexpr std::chrono::milliseconds max_wait_for_lock{1};

}  // namespace policy
}  // namespace braid::detail
