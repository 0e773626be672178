#include "flow/plan/planner.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace braid::detail {
namespace {

Place place_of(const Use& use) { return {use.lane, use.position}; }

std::uint64_t volume(const Dim& dim) { return std::max<std::uint64_t>(std::uint64_t{dim.x} * dim.y * dim.z, 1); }

}  // namespace

void Planner::start_after_outside_work() {
  lanes_.emplace_back().tail = 1;
  barrier_ = Use{.position = 1};
}

void Planner::plan(const StepList& batch, bool more_follow, Plan& plan) {
  begin(batch, plan);
  for (std::uint32_t index = 0; index < batch.size(); ++index) {
    needs_.clear();
    PlannedStep& planned = place(batch, index, plan);
    const bool expected = index < awaited_until_.size() && batches_planned_ <= awaited_until_[index];
    const bool is_copy = kind(planned.place.lane) != LaneKind::compute;
    const bool is_likely = expected || steps_planned_ <= policy::steps_before_experience;
    planned.awaited = more_follow && (is_copy || (is_likely && shortcuts_.has(Shortcut::early_events)));
  }
  if (shortcuts_.has(Shortcut::breadth_first)) sort_by_level(plan);
}

void Planner::plan_one_at_a_time(const StepList& batch, std::span<const std::uint32_t> order, Plan& plan) {
  begin(batch, plan);
  for (const std::uint32_t index : order) {
    needs_.clear();
    if (previous_) need(*previous_);
    place(batch, index, plan);
  }
}

void Planner::begin(const StepList& batch, Plan& plan) {
  plan.steps.clear();
  plan.waits.clear();
  levels_.resize(batch.size());
  ++batches_planned_;
  for (Lane& lane : lanes_) {
    lane.batch_start = lane.tail;
    lane.level = 0;
  }
  if (history_.size() > (2 * history_after_sweep_) + policy::accesses_before_sweep) {
    history_.forget([this](const Use& use) { return is_complete(place_of(use)); });
    history_after_sweep_ = history_.size();
  }
}

PlannedStep& Planner::place(const StepList& batch, std::uint32_t index, Plan& plan) {
  const Step& step = batch[index];
  if (barrier_) need(*barrier_);
  if (step.in_order) need_everything();
  const std::span<const Declared> accesses = accesses_of(step);
  const bool repeats = batch.size() == 1 && cycle_.comes_next(accesses);
  bool follows_previous = false;
  if (repeats && previous_) {
    need(*previous_);
  } else {
    catch_up();
    for (const Declared& access : accesses) follows_previous |= need_conflicts_of(access);
  }

  std::uint32_t level = 0;
  for (const Use& use : needs_) level = std::max(level, in_this_batch(use) ? levels_[use.step] : 0);
  const std::uint16_t chosen = choose_lane(step, level);
  const std::size_t first_wait = plan.waits.size();
  add_waits(chosen, plan);

  Lane& lane = lanes_[chosen];
  levels_[index] = lane.level = std::max(level, lane.level) + 1;
  if (step.in_order) before_in_order_ = steps_planned_;
  lane.last_used = ++steps_planned_;
  lane.last_step = index;
  previous_ = Use{++lane.tail, index, chosen, false};
  if (step.barrier || step.in_order) barrier_ = previous_;
  if (repeats) {
    cycle_.advance(*previous_);
  } else {
    note_uses(accesses, *previous_);
    if (batch.size() != 1 || !follows_previous) cycle_.clear();
    if (batch.size() == 1 && shortcuts_.has(Shortcut::cycles)) cycle_.add(accesses);
  }

  return plan.steps.emplace_back(PlannedStep{index,
                                             lane.level,
                                             {chosen, lane.tail},
                                             static_cast<std::uint32_t>(first_wait),
                                             static_cast<std::uint16_t>(plan.waits.size() - first_wait)});
}

void Planner::catch_up() const {
  cycle_.take_uses([this](std::span<const Declared> accesses, const Use& use) { note_uses(accesses, use); });
}

void Planner::note_uses(std::span<const Declared> accesses, const Use& use) const {
  for (const Declared& access : accesses)
    history_.add(access.region, {use.position, use.step, use.lane, is_write(access)});
}

/// `needs_` holds the latest unfinished step of each lane that the step in hand must follow.
void Planner::need(const Use& use) const {
  if (is_complete(place_of(use))) return;
  for (Use& known : needs_) {
    if (known.lane != use.lane) continue;
    if (known.position < use.position) known = use;
    return;
  }
  needs_.push_back(use);
}

void Planner::need_everything() const {
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    const Lane& lane = lanes_[index];
    if (lane.last_used > before_in_order_) need({lane.tail, lane.last_step, static_cast<std::uint16_t>(index)});
  }
}

/// Returns whether the previous step is among them.
bool Planner::need_conflicts_of(const Declared& access) const {
  bool has_previous = false;
  history_.for_each_conflict(access.region, is_write(access), [&](const Use& use, std::size_t /*bytes*/) {
    has_previous = has_previous || (previous_ && use.position == previous_->position && use.lane == previous_->lane);
    need(use);
  });
  return has_previous;
}

/// The first choices add no order that the step does not have already.
std::uint16_t Planner::choose_lane(const Step& step, std::uint32_t level) {
  const bool has_own_lanes =
      bounds_[static_cast<std::size_t>(step.lane)] != 0 && (max_streams_ > 1 || !is_stream(step.lane));
  const LaneKind kind = has_own_lanes ? step.lane : LaneKind::compute;
  const Use* continued = nullptr;
  for (const Use& use : needs_) {
    const Lane& lane = lanes_[use.lane];
    if (lane.kind != kind || lane.tail != use.position || (kind == LaneKind::compute && lane.rank >= max_streams_))
      continue;
    if (continued == nullptr || lane.level > lanes_[continued->lane].level) continued = &use;
  }
  if (continued != nullptr) return continued->lane;

  const std::size_t bound = bound_for(step, kind);
  std::size_t count = 0;
  std::size_t streams = 0;
  std::size_t soonest = 0;
  const auto start_on = [&](std::size_t lane) {
    return std::tuple{is_held_up(lane), std::max(level, lanes_[lane].level), lanes_[lane].last_used};
  };
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
    if (lanes_[lane].kind != kind || lanes_[lane].rank >= bound) continue;
    if (is_complete(tail(lane)) || needs_cover(tail(lane))) return static_cast<std::uint16_t>(lane);
    if (lanes_[lane].stream == lane) ++streams;
    if (count++ == 0 || start_on(lane) < start_on(soonest)) soonest = lane;
  }
  if (streams < bound) return add_lane(kind, streams);
  if (count >= bound + policy::max_spare_lanes || !is_held_up(soonest)) return static_cast<std::uint16_t>(soonest);
  return add_lane(kind, count % bound);
}

std::size_t Planner::bound_for(const Step& step, LaneKind kind) const {
  const std::size_t usual = bounds_.at(static_cast<std::size_t>(kind));
  if (kind != LaneKind::compute) return usual;
  const Shape& shape = step.op.launch.shape;
  const std::size_t fitting =
      step.op.kind == OpKind::kernel ? resident_threads_ / volume(shape.grid) / volume(shape.block) : 0;
  return std::min(std::max(usual, fitting), max_streams_);
}

/// If the kind has a stream of that rank, the lane is a spare that shares it. A step enters a stream only once its host
/// steps have ended, so lanes that share one never hold each other up on the host.
std::uint16_t Planner::add_lane(LaneKind kind, std::size_t rank) {
  const auto added = static_cast<std::uint16_t>(lanes_.size());
  Lane& lane = lanes_.emplace_back();
  lane.kind = kind;
  lane.rank = rank;
  while (lanes_[lane.stream].kind != kind || lanes_[lane.stream].rank != rank) ++lane.stream;
  if (kind == LaneKind::host) host_lanes_.push_back(added);
  return added;
}

/// Whether the step in hand would wait there for a host step that it does not need.
bool Planner::is_held_up(std::size_t lane) const {
  const auto is_needless = [this](const Place& place) { return !is_complete(place) && !needs_cover(place); };
  return lanes_[lane].kind == LaneKind::host ? is_needless(tail(lane))
                                             : std::ranges::any_of(lanes_[lane].behind, is_needless);
}

void Planner::add_waits(std::uint16_t lane, Plan& plan) {
  std::optional<order::VectorClock> known;
  for (const Use& use : needs_) {
    if (follows(tail(lane), place_of(use)) || needs_cover(place_of(use), &use)) continue;
    plan.waits.push_back(place_of(use));
    if (!known) {
      known.emplace().reserve(lanes_.size());
      known->merge(followed_by(tail(lane)));
    }
    known->merge(followed_by(place_of(use)));
    known->advance(use.lane, use.position);
    if (!in_this_batch(use)) {
      awaited_until_.resize(std::max<std::size_t>(awaited_until_.size(), use.step + 1));
      awaited_until_[use.step] = batches_planned_ + policy::batches_remembered;
    }
  }
  if (!known) return;
  Lane& own = lanes_[lane];
  own.behind.clear();
  for (const std::uint16_t host : host_lanes_) {
    if (const Place place{host, (*known)[host]}; !is_complete(place)) own.behind.push_back(place);
  }
  // The older half goes once all of its steps have ended, which costs little for each entry.
  const std::size_t half = own.stretches.size() / 2;
  if (half > 0 && is_complete({lane, own.stretches[half].first_position}))
    own.stretches.erase(own.stretches.begin(), own.stretches.begin() + static_cast<std::ptrdiff_t>(half));
  own.stretches.push_back({own.tail + 1, std::move(*known)});
}

/// Streams share a few hardware queues, and a queue stalls at a step whose predecessor is still
/// running. Issued level by level, a step is never queued behind one that can only start later.
void Planner::sort_by_level(Plan& plan) {
  if (std::ranges::is_sorted(plan.steps, {}, &PlannedStep::level)) return;
  std::vector<std::uint32_t>& next_slot = levels_;
  next_slot.assign(plan.steps.size() + 1, 0);
  for (const PlannedStep& step : plan.steps) ++next_slot[step.level];
  std::exclusive_scan(next_slot.begin(), next_slot.end(), next_slot.begin(), 0U);
  sorted_.resize(plan.steps.size());
  for (const PlannedStep& step : plan.steps) sorted_[next_slot[step.level]++] = step;
  plan.steps.swap(sorted_);
}

const order::VectorClock& Planner::followed_by(Place place) const {
  static const auto& nothing = *new order::VectorClock;
  const std::vector<Stretch>& stretches = lanes_[place.lane].stretches;
  const auto later = std::ranges::upper_bound(stretches, place.position, {}, &Stretch::first_position);
  return later == stretches.begin() ? nothing : std::prev(later)->follows;
}

bool Planner::follows(Place later, Place earlier) const {
  return (later.lane == earlier.lane ? later.position : followed_by(later)[earlier.lane]) >= earlier.position;
}

bool Planner::needs_cover(Place place, const Use* except) const {
  return std::ranges::any_of(needs_, [&](const Use& use) { return &use != except && follows(place_of(use), place); });
}

std::vector<Place> Planner::conflicts(const Declared& access, bool with_barrier) const {
  catch_up();
  needs_.clear();
  if (barrier_ && with_barrier) need(*barrier_);
  need_conflicts_of(access);
  std::vector<Place> places(needs_.size());
  std::ranges::transform(needs_, places.begin(), place_of);
  return places;
}

std::vector<std::uint64_t> Planner::host_steps_before(const StepList& batch,
                                                      std::span<const std::uint32_t> steps) const {
  catch_up();
  needs_.clear();
  if (barrier_) need(*barrier_);
  for (const std::uint32_t index : steps) {
    if (batch[index].in_order) need_everything();
    for (const Declared& access : accesses_of(batch[index])) need_conflicts_of(access);
  }
  std::vector<std::uint64_t> latest(host_lanes_.size());
  for (const Use& use : needs_) {
    const order::VectorClock& known = followed_by(place_of(use));
    for (std::size_t i = 0; i < latest.size(); ++i) {
      const std::uint16_t host = host_lanes_[i];
      const Place place{host, host == use.lane ? use.position : known[host]};
      if (!is_complete(place)) latest[i] = std::max(latest[i], place.position);
    }
  }
  return latest;
}

bool Planner::has_unfinished_host_steps() const {
  return std::ranges::any_of(host_lanes_, [this](std::uint16_t lane) { return !is_complete(tail(lane)); });
}

}  // namespace braid::detail
