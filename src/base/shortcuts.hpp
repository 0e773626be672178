// The switches for all that the library does only to be quicker. With any of them off, the results are the same.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace braid::detail {

enum class Shortcut : std::uint8_t {
  spinning,
  direct_driver_calls,
  prepared_launches,
  held_buffers,
  copy_kernels,
  copies_among_kernels,
  batched_copies,
  whole_slots,
  simd_copies,
  mapped_output,
  known_pointers,
  known_allocations,
  pinned_sources,
  expected_batches,
  expected_launches,
  staging_in_wait,
  pinned_reads,
  prompt_downloads,
  cycles,
  early_events,
  breadth_first,
  wide_flows,
  shared_queues,
  graph_backoff,
  graphs_by_address,
  copies_outside_graphs,
  graph_timing,
  body_timing,
  branch_trial,
  critical_path,
  spliced_captures,
  early_uploads,
  known_attributes,
  small_runs,
  head_start,
  feed_issuer,
};

struct ShortcutInfo {
  Shortcut shortcut;
  std::string_view name;
  std::string_view what;
};

inline constexpr auto all_shortcuts = std::to_array<ShortcutInfo>({
    {Shortcut::spinning, "spinning", "threads spin before they sleep"},
    {Shortcut::direct_driver_calls, "direct-driver-calls", "launches and patches skip the CUDA runtime"},
    {Shortcut::prepared_launches, "prepared-launches", "a launch that was seen lately is not checked again"},
    {Shortcut::held_buffers, "held-buffers", "a stream holds small buffers without an event for each operation"},
    {Shortcut::copy_kernels, "copy-kernels", "short copies are kernels"},
    {Shortcut::copies_among_kernels, "copies-among-kernels", "short copies of pageable memory use the kernels' stream"},
    {Shortcut::batched_copies, "batched-copies", "staged pieces go several to a call"},
    {Shortcut::whole_slots, "whole-slots", "a long download is staged in larger pieces"},
    {Shortcut::simd_copies, "simd-copies", "staging copies with AVX, in several strands"},
    {Shortcut::mapped_output, "mapped-output", "a large output file is written through a mapping"},
    {Shortcut::known_pointers, "known-pointers", "CUDA is not asked again about a pointer"},
    {Shortcut::known_allocations, "known-allocations", "a batch's copies ask CUDA once about an allocation"},
    {Shortcut::pinned_sources, "pinned-sources", "a pageable source is copied at the call, not waited for"},
    {Shortcut::expected_batches, "expected-batches", "a batch that repeats is only compared with its model"},
    {Shortcut::expected_launches, "expected-launches", "such a batch's launches are compared before they are checked"},
    {Shortcut::staging_in_wait, "staging-in-wait", "the thread that waits stages short copies itself"},
    {Shortcut::pinned_reads, "pinned-reads", "`read` fetches its value through pinned memory, among the kernels"},
    {Shortcut::prompt_downloads, "prompt-downloads", "a submit gives a short download a moment to land"},
    {Shortcut::cycles, "cycles", "graphs that take turns are planned without their accesses"},
    {Shortcut::early_events, "early-events", "steps that a later batch is likely to need get events"},
    {Shortcut::breadth_first, "breadth-first", "a batch is issued level by level"},
    {Shortcut::wide_flows, "wide-flows", "small kernels get more streams"},
    {Shortcut::shared_queues, "shared-queues", "flows of different priorities divide the hardware queues"},
    {Shortcut::graph_backoff, "graph-backoff", "graphs that are not reused make the next ones wait"},
    {Shortcut::graphs_by_address, "graphs-by-address", "addresses that take turns each get a graph"},
    {Shortcut::copies_outside_graphs, "copies-outside-graphs", "long copies and their neighbours stay out of graphs"},
    {Shortcut::graph_timing, "graph-timing", "batches of long steps go back to streams"},
    {Shortcut::body_timing, "body-timing", "a loop's body is not captured before a graph would have repaid itself"},
    {Shortcut::branch_trial, "branch-trial", "a graph is timed against one with fewer branches"},
    {Shortcut::critical_path, "critical-path", "a graph is timed against one whose longest chains have priority"},
    {Shortcut::spliced_captures, "spliced-captures", "a captured chain of kernels joins its graph without a child"},
    {Shortcut::early_uploads, "early-uploads", "a graph that is built without a launch is uploaded before any patch"},
    {Shortcut::known_attributes, "known-attributes", "`Patch` does not ask CUDA again for a node's attributes"},
    {Shortcut::small_runs, "small-runs", "a small pipeline is one chunk in one stream"},
    {Shortcut::head_start, "head-start", "its uploads start before its flow is made"},
    {Shortcut::feed_issuer, "feed-issuer", "a second thread issues a busy feed's chunks"},
});

static_assert(all_shortcuts.size() == static_cast<std::size_t>(Shortcut::feed_issuer) + 1);

/// A set of them, which starts with all.
class Shortcuts {
 public:
  [[nodiscard]] constexpr bool has(Shortcut shortcut) const noexcept { return (off_ & bit(shortcut)) == 0; }
  [[nodiscard]] constexpr Shortcuts without(Shortcut shortcut) const noexcept {
    Shortcuts fewer = *this;
    fewer.off_ |= bit(shortcut);
    return fewer;
  }

 private:
  static constexpr std::uint64_t bit(Shortcut shortcut) noexcept {
    return std::uint64_t{1} << static_cast<unsigned>(shortcut);
  }

  std::uint64_t off_ = 0;
};

/// Those in force. A flow or a pipeline's run keeps the set that it began with; the layers below ask each time.
inline Shortcuts current_shortcuts() noexcept;
inline bool is_on(Shortcut shortcut) noexcept { return current_shortcuts().has(shortcut); }

/// Puts a set in force for the whole process while it lives. For benchmarks and tests.
class ShortcutScope {
 public:
  explicit ShortcutScope(Shortcuts shortcuts) noexcept : outer_(current.exchange(shortcuts)) {}
  ShortcutScope(const ShortcutScope&) = delete;
  ShortcutScope& operator=(const ShortcutScope&) = delete;
  ~ShortcutScope() { current = outer_; }

 private:
  friend Shortcuts current_shortcuts() noexcept { return current.load(std::memory_order_relaxed); }

  static inline constinit std::atomic<Shortcuts> current{};
  Shortcuts outer_;
};

}  // namespace braid::detail
