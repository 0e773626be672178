#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "flow/graph/body_costs.hpp"
#include "flow/graph/cache.hpp"
#include "flow/kept_batch.hpp"
#include "flow/plan/planner.hpp"

namespace braid::detail {

/// A batch in which each subgraph is one step, with all its steps' accesses. It is planned in the batch's place.
struct Outline {
  struct Item {
    /// The step's index in the batch; a subgraph's first.
    std::uint32_t step = 0;
    Ref<Subgraph> subgraph;
  };

  [[nodiscard]] bool empty() const noexcept { return items.empty(); }
  void clear() noexcept {
    steps.clear();
    items.clear();
  }

  StepList steps;
  std::vector<Item> items;
};

/// What a choice has to say, if anything. It is good until the next.
struct Reasons {
  std::string_view on_streams;
  std::string built;
};

/// Decides which of a flow's batches run as graphs, and which graphs those are. It is told nothing of how they ran, but
/// sees that in the subgraphs when it next needs them. The executor's lock guards it.
class GraphChooser {
 public:
  /// All of these outlive it. In `Mode::graphs` every batch gets graphs at once; otherwise only those that gain.
  GraphChooser(DeviceState& device, const FlowSettings& settings, const LaunchCost& launch_cost,
               const BodyCosts& body_costs)
      : device_(&device),
        settings_(&settings),
        body_costs_(&body_costs),
        is_forced_(settings.mode == Mode::graphs),
        tuner_(settings, launch_cost) {}

  /// Leaves `outline` empty if the batch is to run on streams.
  void choose(const Batch& batch, const Planner& planner, Outline& outline, Reasons& reasons);
  /// Null if the host has to run the loop.
  Ref<Subgraph> subgraph_for(const Loop& loop, Reasons& reasons);

  /// What the next batch is likely to repeat; null at first.
  [[nodiscard]] const Ref<KeptBatch>& forecast() const noexcept { return forecast_.next(); }
  std::size_t cached_count();
  void clear() noexcept;

 private:
  /// Null while the topology has not come often enough.
  CacheEntry* entry_for(const Batch& batch, Reasons& reasons);
  [[nodiscard]] std::string_view why_not_yet(const Batch& batch) const;
  CacheEntry* entry_by_signature(const Batch& batch, Reasons& reasons);
  CacheEntry& add(const Batch& batch, std::uint64_t hash, bool is_loop, Reasons& reasons);
  [[nodiscard]] std::vector<bool> outside_graphs(const Batch& batch) const;
  [[nodiscard]] std::size_t min_nodes() const noexcept { return is_forced_ ? 1 : policy::min_gainful_nodes; }
  [[nodiscard]] Ref<Subgraph> make_subgraph(Part part) const;
  [[nodiscard]] std::string why_no_graph(const Batch& batch) const;
  void drop_single_launches(CacheEntry& entry, const Batch& batch) const;
  void drop_failed_captures();
  void draw(CacheEntry& entry, const Batch& batch, Outline& outline, Reasons& reasons);

  DeviceState* device_;
  const FlowSettings* settings_;
  const BodyCosts* body_costs_;
  bool is_forced_;
  GraphCache cache_;
  Admission admission_;
  GraphTuner tuner_;
  Forecast forecast_;
  /// By `callable_of`, with the reason for each.
  std::unordered_map<std::uintptr_t, std::string> uncapturable_;

  // Scratch.
  Signature signature_;
  std::vector<Declared> accesses_;
};

}  // namespace braid::detail
