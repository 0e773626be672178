#include "flow/graph/chooser.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/names.hpp"

namespace braid::detail {
namespace {

/// One that can no longer be launched, or null.
const Subgraph* troubled_in(const CacheEntry& entry) {
  for (const CachedPart& part : entry.parts) {
    if (part.subgraph && !part.subgraph->trouble().empty()) return part.subgraph.get();
  }
  return nullptr;
}

constexpr const char* too_few_steps = "the batch has too few steps for a graph to gain";

bool has_subgraph(const CacheEntry& entry) {
  return std::ranges::any_of(entry.parts, [](const CachedPart& part) { return static_cast<bool>(part.subgraph); });
}

/// The end of a sentence about a step that stays out of graphs for its own sake; null for any other.
const char* why_outside(const Step& step) {
  const Op& op = step.op;
  if (step.barrier) return "waits for work outside the flow, which a graph cannot";
  if (op.kind == OpKind::library_call && !op.capturing.allowed) return "is not marked capturable";
  if (op.kind == OpKind::host_call || op.mover == Mover::cpu) return "runs on the host";
  if (is_staged(step)) return "copies pageable memory, which a graph cannot";
  if (step.copy.is_unpatchable) return "is a pitched copy, which CUDA cannot patch";
  if (step.copy.gains_by_overlap) return "is a long copy, which overlaps other work only outside a graph";
  return op.kind == OpKind::loop ? "is a loop, which is a graph by itself" : nullptr;
}

/// How the batch, whose signature that is, differs from the latest that had graphs.
std::string what_is_new(const Batch& batch, const Signature& signature, const CacheEntry* latest) {
  if (latest == nullptr) return "the first topology";
  if (latest->steps != batch.size())
    return "the number of steps changed from " + std::to_string(latest->steps) + " to " + std::to_string(batch.size());
  if (signature.words() == latest->words) return "a fixed batch gets a graph of its own";
  const auto difference = std::ranges::mismatch(signature.words(), latest->words).in1;
  const std::size_t index = signature.step_at(static_cast<std::size_t>(difference - signature.words().begin()));
  if (index == batch.size()) return "the steps' ranges overlap in another way, or a loop's flag or cap changed";
  const Origin& origin = batch[index].op.origin;
  return describe_step(origin.name, origin.where) + " is another kind of step, or shares other memory";
}

}  // namespace

void GraphChooser::choose(const Batch& batch, const Planner& planner, Outline& outline, Reasons& reasons) {
  const auto decline = [&](std::string_view reason) { reasons.on_streams = reason; };
  if (!settings_->graphs_for_batches) {
    return decline(settings_->graphs_for_loops ? "the batches are chunks that run without graphs"
                                               : "the flow's mode uses no graphs");
  }
  // A callable may stand for many launches.
  if (batch.size() < min_nodes() && batch[0].op.kind != OpKind::library_call) {
    // A loop has a graph of its own, and a look at a result must not hide the reason of the batches before it.
    const bool is_read = batch[0].copy.is_prestaged && batch[0].copy.crossing == Crossing::download;
    return decline(batch.loop_count() != 0 || is_read ? "" : too_few_steps);
  }
  static_assert(policy::max_steps_in_graphs == 2048);
  if (batch.size() > policy::max_steps_in_graphs) return decline("the batch has over 2,048 steps");
  if (batch.size() == 1 && batch.fixed.number == 0 && body_costs_->defers(batch[0]))
    return decline("the callable's calls have not yet taken long enough to repay a graph");

  CacheEntry* entry = entry_for(batch, reasons);
  if (entry == nullptr) return decline(why_not_yet(batch));
  Usage& usage = entry->usage;
  if (!is_forced_) {
    drop_single_launches(*entry, batch);
    tuner_.judge(usage, entry->parts, entry->regions);
  }
  if (++usage.uses <= usage.rests_until) return decline(usage.why_resting);
  if (entry->ties.would_delay_others(batch, planner))
    return decline("a graph would make some steps wait for a host step that they do not need");
  draw(*entry, batch, outline, reasons);
  if (settings_->policy.has(Shortcut::expected_batches)) forecast_.learn(entry->repeats, batch);
}

/// A topology starts its count anew after a failed capture, which is then the cause.
std::string_view GraphChooser::why_not_yet(const Batch& batch) const {
  for (std::size_t index = 0; !uncapturable_.empty() && index < batch.size(); ++index) {
    if (const auto found = uncapturable_.find(callable_of(batch[index].op)); found != uncapturable_.end())
      return found->second;
  }
  return "the batch's topology has not been seen often enough";
}

CacheEntry* GraphChooser::entry_for(const Batch& batch, Reasons& reasons) {
  CacheEntry* entry = cache_.find_by_model(batch.model_of_topology());
  if (entry == nullptr) entry = entry_by_signature(batch, reasons);
  const Subgraph* troubled = entry != nullptr ? troubled_in(*entry) : nullptr;
  if (troubled == nullptr) return entry;
  if (troubled->uncapturable() != 0) {
    drop_failed_captures();
    return entry_for(batch, reasons);
  }
  entry->usage.rests_until = Usage::for_ever;
  entry->usage.why_resting = troubled->trouble();
  return entry;
}

CacheEntry* GraphChooser::entry_by_signature(const Batch& batch, Reasons& reasons) {
  signature_.read(batch);
  const std::uint64_t hash = signature_.hash();
  const std::uint64_t addresses = signature_.hash_of_addresses();
  const auto add_for = [&](std::uint64_t user) {
    CacheEntry& added = add(batch, hash, false, reasons);
    added.user = user;
    return &added;
  };

  // With graphs of its own, a fixed batch needs no patch or further capture.
  const std::uint64_t fixed = batch.fixed.number;
  CacheEntry* entry = cache_.find(signature_, hash, fixed);
  if (entry == nullptr && fixed != 0) {
    entry = cache_.find_vacant(signature_, hash);
    if (entry == nullptr && admission_.admits(hash ^ (fixed * golden_ratio), 1)) entry = add_for(fixed);
    if (entry == nullptr) {
      entry = cache_.find(signature_, hash);
    } else {
      entry->user = fixed;
      entry->fixed = batch.fixed;
    }
  }
  if (entry == nullptr) {
    if (!is_forced_ && fixed == 0 && !admission_.admits(hash, policy::occurrences_before_building)) return nullptr;
    entry = add_for(0);
  }

  if (settings_->policy.has(Shortcut::graphs_by_address) &&
      entry->turns.have_returned(addresses, policy::returns_before_own_graphs + admission_.extra()) &&
      entry->usage.rests_until != Usage::for_ever) {
    entry = cache_.find(signature_, hash, addresses);
    if (entry == nullptr) {
      entry = add_for(addresses);
      reasons.built = "the batch's addresses take turns, and each set gets a graph";
    }
  }
  entry->regions = signature_.regions();
  entry->regions_of_model = batch.model_of_topology();
  entry->repeats->note_addresses(addresses);
  return entry;
}

Ref<Subgraph> GraphChooser::subgraph_for(const Loop& loop, Reasons& reasons) {
  if (!settings_->graphs_for_loops) return {};
  drop_failed_captures();
  const Batch& body = loop.body->batch;
  for (std::size_t index = 0; index < body.size(); ++index) {
    const Op& op = body[index].op;
    if (!uncapturable_.contains(callable_of(op))) continue;
    reasons.on_streams = uncapturable_.at(callable_of(op));
    return {};
  }
  if (body.size() > policy::max_steps_in_graphs) {
    reasons.on_streams = "the loop's body has over 2,048 steps";
    return {};
  }
  signature_.read(body);
  for (const std::uint64_t word : {std::uint64_t{reinterpret_cast<std::uintptr_t>(loop.stop)}, loop.max_iterations})
    signature_.add(word);
  const std::uint64_t hash = signature_.hash();
  CacheEntry* entry = cache_.find(signature_, hash);
  if (entry == nullptr) {
    entry = &add(body, hash, true, reasons);
    entry->parts.front().subgraph->make_loop(loop.stop, loop.max_iterations);
  }
  entry->usage.uses += policy::uses_that_pay;
  return entry->parts.front().subgraph;
}

/// The signature in hand is the batch's. A loop's body is one subgraph.
CacheEntry& GraphChooser::add(const Batch& batch, std::uint64_t hash, bool is_loop, Reasons& reasons) {
  drop_failed_captures();
  CacheEntry entry;
  entry.words = signature_.words();
  entry.hash = hash;
  entry.steps = batch.size();
  if (!is_loop && !is_forced_) entry.ties = HostTies{batch};
  const std::vector<bool> outside = is_loop ? std::vector<bool>(batch.size()) : outside_graphs(batch);
  for (Part& part : partition(batch, outside, entry.ties.cohorts(), is_loop ? 1 : min_nodes())) {
    CachedPart& cached = entry.parts.emplace_back();
    cached.step = part.steps.front();
    if (!part.is_graph) continue;
    cached.accesses = signature_.merged_accesses(batch, part.steps);
    cached.in_order = std::ranges::any_of(part.steps, [&](std::uint32_t step) { return batch[step].in_order; });
    cached.subgraph = make_subgraph(std::move(part));
  }
  if (!has_subgraph(entry)) {
    entry.usage.rests_until = Usage::for_ever;
    entry.usage.why_resting = why_no_graph(batch);
  } else {
    reasons.built = what_is_new(batch, signature_, cache_.latest());
  }
  const std::optional<std::uint64_t> dropped = cache_.make_room();
  if (dropped && settings_->policy.has(Shortcut::graph_backoff)) admission_.note_dropped(*dropped);
  return cache_.add(std::move(entry));
}

std::vector<bool> GraphChooser::outside_graphs(const Batch& batch) const {
  std::vector<bool> outside = !is_forced_ && settings_->policy.has(Shortcut::copies_outside_graphs)
                                  ? better_outside_graphs(batch, settings_->lanes_of(LaneKind::upload) != 0)
                                  : std::vector<bool>(batch.size());
  for (std::size_t index = 0; index < batch.size(); ++index) {
    if (!fits_in_graph(batch[index]) || uncapturable_.contains(callable_of(batch[index].op))) outside[index] = true;
  }
  return outside;
}

Ref<Subgraph> GraphChooser::make_subgraph(Part part) const {
  return make_ref<Subgraph>(*device_, std::move(part), is_forced_, settings_->policy.shortcuts, settings_->priority);
}

std::string GraphChooser::why_no_graph(const Batch& batch) const {
  const std::string rest = batch.size() > 1 ? "; the other steps leave too little for a graph" : "";
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const Op& op = batch[index].op;
    if (uncapturable_.contains(callable_of(op))) return uncapturable_.at(callable_of(op)) + rest;
    if (const char* why = why_outside(batch[index]))
      return describe_step(op.origin.name, op.origin.where) + " " + why + rest;
  }
  return too_few_steps;
}

/// A callable that is alone in its subgraph becomes a plain step, once its capture shows nothing to gain.
void GraphChooser::drop_single_launches(CacheEntry& entry, const Batch& batch) const {
  for (CachedPart& part : entry.parts) {
    if (!part.subgraph || part.subgraph->steps().size() != 1 || !part.subgraph->is_built() ||
        part.subgraph->launches() >= min_nodes())
      continue;
    part = {.step = part.step};
    if (has_subgraph(entry)) continue;
    entry.usage.rests_until = Usage::for_ever;
    entry.usage.why_resting = why_no_graph(batch);
  }
}

/// Such a topology is cut anew when it next comes, with that callable between graphs.
void GraphChooser::drop_failed_captures() {
  cache_.erase_if([this](const CacheEntry& entry) {
    bool has_failed = false;
    for (const CachedPart& part : entry.parts) {
      if (!part.subgraph || part.subgraph->uncapturable() == 0) continue;
      uncapturable_.emplace(part.subgraph->uncapturable(), part.subgraph->trouble());
      has_failed = true;
    }
    return has_failed;
  });
}

void GraphChooser::draw(CacheEntry& entry, const Batch& batch, Outline& outline, Reasons& reasons) {
  for (CachedPart& part : entry.parts) {
    if (std::optional<GraphTuner::Challenge> challenge = tuner_.rival_for(part, entry.usage, batch)) {
      tuner_.start_trial(part, make_subgraph(std::move(challenge->rival)));
      reasons.built = challenge->reason;
    }
    outline.items.push_back({part.step, GraphTuner::next_graph(part)});
    if (!part.subgraph) {
      outline.steps.borrow(batch[part.step]);
      continue;
    }
    accesses_.clear();
    for (const RegionAccess& access : part.accesses) accesses_.push_back(access.in(entry.regions));
    outline.steps.add({.op = {.kind = OpKind::child, .accesses = accesses_.data(), .access_count = accesses_.size()},
                       .in_order = part.in_order});
  }
}

std::size_t GraphChooser::cached_count() {
  drop_failed_captures();
  return cache_.size();
}

void GraphChooser::clear() noexcept {
  cache_.clear();
  forecast_ = {};
}

}  // namespace braid::detail
