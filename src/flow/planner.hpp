#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "flow/access_map.hpp"
#include "flow/batch.hpp"
#include "flow/cycle.hpp"

namespace braid::detail {

/// A step's place in a flow. Positions count a lane's steps from 1, across batches.
struct Place {
  std::uint16_t lane = 0;
  std::uint64_t position = 0;
};

struct PlannedStep {
  /// Its index in the batch.
  std::uint32_t step = 0;
  /// The longest chain in the batch that ends with it, lane order included.
  std::uint32_t level = 0;
  Place place;
  std::uint32_t first_wait = 0;
  std::uint16_t wait_count = 0;
  /// A later batch or the caller will probably wait for exactly this step.
  bool awaited = false;
};

struct Plan {
  /// In the order of issue.
  std::vector<PlannedStep> steps;
  std::vector<Place> waits;

  [[nodiscard]] std::span<const Place> waits_of(const PlannedStep& step) const {
    return {waits.data() + step.first_wait, step.wait_count};
  }
};

/// The most streams, or host steps at once, for each `LaneKind`. With none for a direction, its
/// copies count as `compute`.
using LaneBounds = std::array<std::size_t, lane_kind_count>;

/// For each kind. Lanes past those bounds are made only so that a step need not queue behind an unrelated host step.
inline constexpr std::size_t most_spare_lanes = 256;

/// Gives each step a lane and the fewest waits that order it after every conflicting step, in this
/// batch or an earlier one. It touches no device, and a copy plans independently.
class Planner {
 public:
  explicit Planner(const LaneBounds& bounds) : bounds_(bounds) {}

  /// Makes the first step of the first stream something unplanned, which every step follows.
  void start_after_outside_work();

  /// Overlaps all that it can. `more_follow` says that later batches may start before this one ends.
  void plan(const Batch& batch, bool more_follow, Plan& plan);
  /// Runs the steps one after another, in the given order.
  void plan_one_at_a_time(const Batch& batch, std::span<const std::uint32_t> order, Plan& plan);

  /// The unfinished steps that an access would have to follow.
  std::vector<Place> conflicts(const Declared& access);

  /// For each lane of host steps, the latest unfinished one that any of these steps would follow, or 0.
  std::vector<std::uint64_t> host_steps_before(const Batch& batch, std::span<const std::uint32_t> steps);
  [[nodiscard]] bool has_unfinished_host_steps() const;

  /// Nothing need wait for this step again, nor for those before it in its lane.
  void note_complete(Place place);

  [[nodiscard]] std::size_t lane_count() const noexcept { return lanes_.size(); }
  [[nodiscard]] LaneKind kind(std::size_t lane) const { return lanes_[lane].kind; }
  /// The lane whose stream this one uses: itself, unless it is a spare.
  [[nodiscard]] std::size_t stream_of(std::size_t lane) const { return lanes_[lane].stream; }
  [[nodiscard]] Place tail(std::size_t lane) const { return {static_cast<std::uint16_t>(lane), lanes_[lane].tail}; }
  [[nodiscard]] bool is_complete(Place place) const { return place.position <= lanes_[place.lane].complete; }
  /// Runs and views with uses on record.
  [[nodiscard]] std::size_t history_size() const noexcept { return history_.size(); }

 private:
  /// From `first_position` on, a lane's steps follow these positions of the other lanes.
  struct Knowledge {
    std::uint64_t first_position;
    std::vector<std::uint64_t> follows;
  };

  struct Lane {
    LaneKind kind = LaneKind::compute;
    std::size_t stream = 0;
    std::uint64_t tail = 0;
    std::uint64_t complete = 0;
    /// The tail when the batch began.
    std::uint64_t batch_start = 0;
    std::uint32_t level = 0;
    std::uint64_t last_used = 0;
    std::vector<Knowledge> knowledge;
    /// Host steps that the tail follows.
    std::vector<Place> behind;
  };

  void begin(const Batch& batch, Plan& plan);
  PlannedStep& place(const Batch& batch, std::uint32_t index, Plan& plan);
  void catch_up();
  void note_uses(std::span<const Declared> accesses, const Use& use);
  void need(const Use& use);
  bool need_conflicts_of(const Declared& access);
  std::uint16_t choose_lane(LaneKind kind, std::uint32_t level);
  std::uint16_t add_lane(LaneKind kind, std::size_t rank);
  void add_waits(std::uint16_t lane, Plan& plan);
  void sort_by_level(Plan& plan);

  [[nodiscard]] bool in_this_batch(const Use& use) const { return use.position > lanes_[use.lane].batch_start; }
  [[nodiscard]] const std::vector<std::uint64_t>& known_at(std::uint16_t lane, std::uint64_t position) const;
  [[nodiscard]] bool follows(Place later, Place earlier) const;
  [[nodiscard]] bool is_held_up(std::size_t lane) const;
  [[nodiscard]] bool needs_cover(Place place, const Use* except = nullptr) const;

  LaneBounds bounds_;
  std::vector<Lane> lanes_;
  std::vector<std::uint16_t> host_lanes_;
  AccessMap history_{AccessMap::Detail::last_in_lane};
  std::size_t history_after_sweep_ = 0;
  std::optional<Use> barrier_;
  std::optional<Use> previous_;
  Cycle cycle_;
  std::uint64_t steps_planned_ = 0;
  std::uint64_t batches_planned_ = 0;
  /// By index in a batch: up to which batch a step there is expected to be awaited by a later one.
  std::vector<std::uint64_t> awaited_until_;

  // Scratch.
  std::vector<Use> needs_;
  std::vector<std::uint32_t> levels_;
  std::vector<PlannedStep> sorted_;
};

}  // namespace braid::detail
