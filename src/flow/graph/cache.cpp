#include "flow/graph/cache.hpp"

#include <algorithm>

#include "device/arithmetic.hpp"
#include "device/names.hpp"

namespace braid::detail {
namespace {

constexpr std::size_t most_entries = 32;
constexpr std::size_t most_steps = 2048;
/// One launch for one kernel leaves nothing to share.
constexpr std::size_t fewest_gainful_nodes = 2;

/// Building costs about three runs on streams. Each graph that is dropped before it has paid for
/// itself makes the next shape wait longer.
constexpr unsigned sightings_before_building = 3;
/// Slots are sure to come back. One graph for all is built only once each of up to 8 could have.
constexpr unsigned sightings_of_a_slot = 2;
constexpr unsigned sightings_before_slots_share = 10;
constexpr unsigned most_extra_sightings = 1024;
constexpr std::uint64_t uses_that_pay = 8;
constexpr unsigned returns_before_own_graphs = 16;
constexpr std::size_t shapes_watched = 1024;

/// Launches of one graph never overlap, and whatever follows one follows all of it. That costs
/// nothing if each batch needs the last, but graphs then gain little on steps longer than the first
/// figure. Otherwise they lose once steps are longer than a launch.
constexpr double slow_chained_step_us = 20;
constexpr double slow_independent_step_us = 4;
/// A slot's graph overlaps other slots' unless they share state, which on streams orders only the steps that use it.
constexpr double slow_step_in_a_slot_us = 8;
/// Each branch of a graph costs a launch about 1 µs, which short steps and those that fill the GPU never gain back. A
/// stencil's step with 20 branches took 27% less with 8; but 16 chains of one-block kernels take twice as long.
constexpr std::size_t few_branches = 8;
/// A kernel behind a join cannot start early, so short steps that are nearly a chain may be quicker as one: 7% for a
/// tile filter. A smaller graph cannot be timed well enough to tell.
constexpr double nearly_a_chain = 0.75;
constexpr std::size_t fewest_steps_tried_as_chain = 32;
constexpr std::uint64_t uses_before_fewer_branches = 16;
constexpr unsigned most_rebuilds_in_a_row = 3;
constexpr std::uint64_t uses_between_judgements = 1024;

}  // namespace

void GraphCache::choose(const Batch& batch, const FixedId& fixed, Planner& planner, Outline& outline) {
  const auto decline = [this](const char* reason) { why_on_streams_ = reason; };
  const std::size_t fewest_nodes = forced_ ? 1 : fewest_gainful_nodes;
  if (batch.size() < fewest_nodes) return decline("the batch has too few steps for a graph to gain");
  if (batch.size() > most_steps) return decline("the batch has over 2,048 steps");

  Entry* entry = entry_of_model(batch.model_of_shape());
  if (entry == nullptr) entry = entry_of_shape(batch, fixed, fewest_nodes);
  if (entry == nullptr) return decline("the batch's shape has not been seen often enough");
  if (!forced_) judge(*entry);
  if (++entry->uses <= entry->rests_until) return decline(entry->why_resting);
  if (entry->ties.would_delay_others(batch, planner))
    return decline("a graph would make some steps wait for a host step that they do not need");
  draw(*entry, batch, outline);
  forecast_.learn(entry->habit, batch);
}

GraphCache::Entry* GraphCache::entry_of_model(std::uint64_t model) {
  return model == 0 ? nullptr : to_front(std::ranges::find(entries_, model, &Entry::regions_of_model));
}

GraphCache::Entry* GraphCache::entry_of_shape(const Batch& batch, const FixedId& fixed, std::size_t fewest_nodes) {
  signature_.read(batch);
  const std::uint64_t hash = signature_.hash();
  const std::uint64_t places = signature_.hash_of_places();
  const auto add_entry = [&](std::uint64_t user) {
    Entry& added = add(batch, hash, outside_graphs(batch), forced_ ? HostTies{} : HostTies{batch}, fewest_nodes);
    added.user = user;
    return &added;
  };
  // With graphs of its own, a fixed batch or a slot needs no patch or further capture.
  const bool is_fixed = fixed.number != 0;
  const std::uint64_t user = !is_fixed && has_slots_ ? places : fixed.number;
  Entry* entry = find(hash, user);
  if (entry == nullptr && user != 0) {
    if (is_fixed) entry = find_vacant(hash);
    if (entry == nullptr && seen_often_enough(hash ^ (user * golden_ratio), is_fixed ? 1 : sightings_of_a_slot))
      entry = add_entry(user);
    if (entry == nullptr) {
      entry = find(hash);
    } else {
      entry->user = user;
      entry->fixed = fixed;
    }
  }
  if (entry == nullptr) {
    const unsigned sightings = has_slots_ ? sightings_before_slots_share : sightings_before_building;
    if (!forced_ && !is_fixed && !seen_often_enough(hash, sightings)) return nullptr;
    entry = add_entry(0);
  }
  if (takes_turns(*entry, places)) {
    entry = find(hash, places);
    if (entry == nullptr) {
      entry = add_entry(places);
      stats_.why_built = "the batch's addresses take turns, and each set gets a graph";
    }
  }
  entry->regions = signature_.regions();
  entry->regions_of_model = batch.model_of_shape();
  entry->habit->note_places(places);
  return entry;
}

Ref<GraphPiece> GraphCache::piece_for(const Loop& loop) {
  const Batch& body = loop.body->batch;
  const auto uncapturable = [&](std::size_t index) { return uncapturable_.contains(body[index].invoke); };
  for (std::size_t index = 0; index < body.size(); ++index) {
    if (uncapturable(index)) return {};
  }
  if (body.size() > most_steps) {
    why_on_streams_ = "the loop's body has over 2,048 steps";
    return {};
  }
  signature_.read(body);
  for (const std::uint64_t word : {std::uint64_t{reinterpret_cast<std::uintptr_t>(loop.stop)}, loop.max_iterations})
    signature_.add(word);
  const std::uint64_t hash = signature_.hash();
  Entry* entry = find(hash);
  if (entry == nullptr) {
    entry = &add(body, hash, std::vector<bool>(body.size()), {}, 1);
    entry->parts.front().piece->make_loop(loop.stop, loop.max_iterations);
  }
  entry->uses += uses_that_pay;
  return entry->parts.front().piece;
}

GraphCache::Entry* GraphCache::find(std::uint64_t hash, std::uint64_t user) {
  return to_front(std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.hash == hash && entry.user == user && entry.words == signature_.words();
  }));
}

GraphCache::Entry* GraphCache::find_vacant(std::uint64_t hash) {
  return to_front(std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.hash == hash && entry.fixed.has_gone() && entry.words == signature_.words();
  }));
}

GraphCache::Entry* GraphCache::to_front(std::list<Entry>::iterator entry) {
  if (entry == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, entry);
  return &*entry;
}

/// Swapped arrays and rings of slots would have every node patched at every launch.
bool GraphCache::takes_turns(Entry& entry, std::uint64_t places) {
  auto& recent = entry.recent_places;
  const bool is_last = recent[(entry.batches - 1) % recent.size()] == places;
  const bool came_back = !is_last && std::ranges::count(recent, places) != 0;
  recent[entry.batches++ % recent.size()] = places;
  entry.returns = came_back ? std::min(entry.returns + 1, returns_before_own_graphs + extra_sightings_) : 0;
  return entry.returns == returns_before_own_graphs + extra_sightings_ && entry.rests_until != UINT64_MAX;
}

bool GraphCache::seen_often_enough(std::uint64_t hash, unsigned times) {
  sightings_.resize(shapes_watched);
  // A shape has two places to choose from, so that two which alternate cannot keep displacing each other.
  Sighting& first = sightings_[hash % shapes_watched];
  Sighting& second = sightings_[(hash % shapes_watched) ^ 1U];
  if (first.hash != hash) std::swap(first, second);
  if (first.hash != hash) first = {hash, 0};
  if (++first.count < times + extra_sightings_) return false;
  first = {};
  return true;
}

std::vector<bool> GraphCache::outside_graphs(const Batch& batch) const {
  std::vector<bool> outside =
      forced_ ? std::vector<bool>(batch.size()) : better_outside_graphs(batch, overlaps_copies_);
  for (std::size_t index = 0; index < batch.size(); ++index) {
    if (!fits_in_graph(batch[index]) || uncapturable_.contains(batch[index].invoke)) outside[index] = true;
  }
  return outside;
}

GraphCache::Entry& GraphCache::add(const Batch& batch, std::uint64_t hash, const std::vector<bool>& outside,
                                   HostTies ties, std::size_t fewest_nodes) {
  Entry entry;
  entry.words = signature_.words();
  entry.hash = hash;
  entry.steps = batch.size();
  entry.ties = std::move(ties);
  for (Part& part : partition(batch, outside, entry.ties.cohorts(), fewest_nodes)) {
    CachedPart& cached = entry.parts.emplace_back();
    cached.step = part.steps.front();
    if (!part.is_graph) continue;
    cached.accesses = signature_.accesses_of(batch, part.steps);
    cached.piece = make_ref<GraphPiece>(*device_, std::move(part));
  }
  if (std::ranges::none_of(entry.parts, [](const CachedPart& part) { return static_cast<bool>(part.piece); })) {
    entry.rests_until = UINT64_MAX;
    entry.why_resting = "too few of the batch's steps can be put together in a graph";
  } else {
    stats_.why_built = what_is_new(batch);
  }

  if (entries_.size() == most_entries) entries_.remove_if([](const Entry& each) { return each.fixed.has_gone(); });
  if (entries_.size() == most_entries) {
    const bool paid = entries_.back().uses >= uses_that_pay;
    extra_sightings_ = paid ? extra_sightings_ / 2 : std::min((2 * extra_sightings_) + 1, most_extra_sightings);
    entries_.pop_back();
  }
  return entries_.emplace_front(std::move(entry));
}

std::string GraphCache::what_is_new(const Batch& batch) const {
  if (entries_.empty()) return "the first shape";
  const Entry& last = entries_.front();
  if (last.steps != batch.size()) {
    return "the number of steps changed from " + std::to_string(last.steps) + " to " + std::to_string(batch.size());
  }
  const auto difference = std::ranges::mismatch(signature_.words(), last.words).in1;
  const std::size_t index = signature_.step_at(static_cast<std::size_t>(difference - signature_.words().begin()));
  if (index == batch.size()) return "the steps' ranges overlap in another way, or a loop's flag or cap changed";
  return describe_step(batch[index].origin.name, batch[index].origin.where) +
         " is another kind of step, or shares other memory";
}

/// Sends an entry to streams for a while if its graphs turn out not to gain.
void GraphCache::judge(Entry& entry) {
  if (entry.uses < entry.rests_until) return;
  const std::vector<Region>& regions = entry.regions;
  entry.addresses.resize(regions.size());
  const bool due = (entry.uses - entry.rests_until) % uses_between_judgements == 0;
  bool all_slow = true;
  bool thrashing = false;
  for (CachedPart& part : entry.parts) {
    if (!part.piece) continue;
    if (part.rivalry) {
      all_slow = false;
      continue;
    }
    // The host device's times say nothing about a GPU's.
    if (due && device_->is_gpu()) part.piece->time_a_launch();
    if (const std::optional<double> time_us = part.piece->take_time_us()) {
      part.timed = true;
      const bool chained = std::ranges::any_of(part.accesses, [&](const RegionAccess& access) {
        return access.mode == AccessMode::write && regions[access.region].data == entry.addresses[access.region];
      });
      const double slow_step_us = has_slots_ ? slow_step_in_a_slot_us
                                  : chained  ? slow_chained_step_us
                                             : slow_independent_step_us;
      // In a single stream nothing would overlap anyway.
      part.slow = (overlaps_kernels_ || overlaps_copies_) &&
                  *time_us > slow_step_us * static_cast<double>(part.piece->steps().size());
    }
    all_slow = all_slow && part.slow;
    thrashing = thrashing || (!due && part.piece->rebuilds() >= most_rebuilds_in_a_row);
  }
  std::ranges::transform(regions, entry.addresses.begin(), &Region::data);
  if (!all_slow && !thrashing) return;
  entry.rests_until = entry.uses + uses_between_judgements;
  entry.why_resting = thrashing ? "the batch keeps changing in ways that CUDA cannot patch"
                                : "the batch's steps run long enough to hide their launches";
  for (CachedPart& part : entry.parts) part.slow = false;
}

void GraphCache::challenge(CachedPart& part, const Batch& batch) {
  part.challenged = true;
  const std::vector<std::uint32_t>& steps = part.piece->steps();
  // A second graph would call a keyed callable again.
  if (std::ranges::any_of(steps, [&](std::uint32_t step) { return batch[step].kind == StepKind::on_stream; })) return;
  const Part& wide = part.piece->part();
  const bool as_chain = steps.size() >= fewest_steps_tried_as_chain &&
                        static_cast<double>(longest_path(wide)) >= nearly_a_chain * static_cast<double>(steps.size());
  if (std::optional<Part> narrow = narrowed(batch, wide, as_chain ? 1 : few_branches)) {
    part.rivalry.emplace(part.piece, make_ref<GraphPiece>(*device_, std::move(*narrow)));
    stats_.why_built = "a graph with branches is timed against one with fewer";
  }
}

void GraphCache::draw(Entry& entry, const Batch& batch, Outline& outline) {
  for (CachedPart& part : entry.parts) {
    if (part.timed && !part.slow && !part.challenged && entry.uses >= uses_before_fewer_branches)
      challenge(part, batch);
    if (Ref<GraphPiece> winner = part.rivalry ? part.rivalry->winner() : Ref<GraphPiece>{}) {
      part.piece = std::move(winner);
      part.rivalry.reset();
    }
    outline.items.push_back({part.step, part.rivalry ? part.rivalry->next() : part.piece});
    if (!part.piece) {
      const Step& step = batch[part.step];
      outline.steps.add_for_planning(step.lane, step.barrier, batch.accesses(step));
      continue;
    }
    accesses_.clear();
    for (const RegionAccess& access : part.accesses) accesses_.push_back(access.in(entry.regions));
    outline.steps.add_for_planning(LaneKind::compute, false, accesses_);
  }
}

void GraphCache::note(const GraphPiece& piece, Outcome outcome) {
  if (outcome == Outcome::built && piece.rebuilds() > 0) {
    stats_.why_built = piece.unpatchable() + " changed in a way that CUDA cannot patch";
  }
  if (outcome != Outcome::not_in_graph) return;
  stats_.why_on_streams = piece.trouble();
  why_on_streams_ = nullptr;
  // The shape is cut anew, with that callable between graphs.
  if (piece.uncapturable() != nullptr) uncapturable_.insert(piece.uncapturable());
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (std::ranges::none_of(entry->parts, [&](const CachedPart& part) { return part.piece.get() == &piece; }))
      continue;
    entry->rests_until = UINT64_MAX;
    entry->why_resting = nullptr;
    if (piece.uncapturable() != nullptr) entries_.erase(entry);
    return;
  }
}

void GraphCache::count(Outcome outcome) {
  if (outcome == Outcome::patched) ++stats_.patched;
  if (outcome == Outcome::not_in_graph) {
    ++stats_.on_streams;
  } else {
    ++(outcome == Outcome::built ? stats_.built : stats_.replayed);
  }
}

GraphStats GraphCache::stats() const {
  GraphStats stats = stats_;
  stats.cached = entries_.size();
  if (why_on_streams_ != nullptr) stats.why_on_streams = why_on_streams_;
  return stats;
}

}  // namespace braid::detail
