#pragma once

#include <array>
#include <braid/flow.hpp>
#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "flow/graph/forecast.hpp"
#include "flow/graph/piece.hpp"
#include "flow/graph/rivalry.hpp"
#include "flow/graph/signature.hpp"
#include "flow/kept_batch.hpp"
#include "flow/settings.hpp"

namespace braid::detail {

/// A batch as the planner sees it when some steps run as graphs: each graph is one step, with all
/// its steps' accesses.
struct Outline {
  struct Item {
    /// The step's index in the batch; a graph's first.
    std::uint32_t step = 0;
    Ref<GraphPiece> piece;
  };

  Batch steps;
  std::vector<Item> items;
  /// Graphs that the cache may drop, but that must last until this batch and those before it have ended.
  std::vector<Ref<Counted>> kept;

  void clear() noexcept {
    steps.clear();
    items.clear();
    kept.clear();
  }
};

/// Decides which of a flow's batches run as graphs, and keeps those graphs by shape. The
/// executor's lock guards it.
class GraphCache {
 public:
  /// In `Mode::graphs` every batch gets graphs at once; otherwise only those that gain.
  GraphCache(DeviceState& device, const FlowSettings& settings)
      : device_(&device),
        forced_(settings.mode == Mode::graphs),
        overlaps_copies_(settings.lanes[static_cast<std::size_t>(LaneKind::upload)] != 0),
        overlaps_kernels_(settings.lanes[static_cast<std::size_t>(LaneKind::compute)] > 1),
        has_slots_(settings.batches_take_slots) {}

  /// Leaves `outline` empty if the batch is to run on streams.
  void choose(const Batch& batch, const FixedId& fixed, Planner& planner, Outline& outline);
  /// What the next batch is likely to repeat; null at first.
  [[nodiscard]] const Ref<KeptBatch>& model() const noexcept { return forecast_.next(); }
  Ref<GraphPiece> piece_for(const Loop& loop);

  /// Takes note of how a piece ran, and at last of how its batch did.
  void note(const GraphPiece& piece, Outcome outcome);
  void count(Outcome outcome);

  [[nodiscard]] GraphStats stats() const;

 private:
  struct CachedPart {
    std::uint32_t step = 0;
    Ref<GraphPiece> piece;
    std::vector<RegionAccess> accesses;
    bool slow = false;
    bool timed = false;
    /// Whether a graph with fewer branches has been considered, and that trial while it lasts.
    bool challenged = false;
    std::optional<Rivalry<GraphPiece>> rivalry;
  };
  struct Entry {
    std::vector<std::uint64_t> words;
    std::uint64_t hash = 0;
    std::size_t steps = 0;
    HostTies ties = {};
    std::vector<CachedPart> parts = {};
    /// Who has it alone: a fixed batch's number, or the hash of some addresses. With 0 it serves any batch of its
    /// shape.
    std::uint64_t user = 0;
    FixedId fixed = {};
    std::uint64_t uses = 0;
    /// It runs on streams until it has been seen this often, for this reason.
    std::uint64_t rests_until = 0;
    const char* why_resting = "";
    Ref<Habit> habit = make_ref<Habit>();
    /// The latest batch's regions, and the model that it followed, or 0.
    std::vector<Region> regions = {};
    std::uint64_t regions_of_model = 0;
    /// Where they were when it was last judged.
    std::vector<const std::byte*> addresses = {};
    /// Hashes of the latest batches' addresses, in a ring, and how many in a row came back after others.
    std::array<std::uint64_t, 8> recent_places = {};
    std::uint64_t batches = 0;
    unsigned returns = 0;
  };
  struct Sighting {
    std::uint64_t hash = 0;
    unsigned count = 0;
  };

  Entry* entry_of_model(std::uint64_t model);
  /// Null while the shape has not been seen often enough.
  Entry* entry_of_shape(const Batch& batch, const FixedId& fixed, std::size_t fewest_nodes);
  Entry* find(std::uint64_t hash, std::uint64_t user = 0);
  /// One of this shape whose fixed batch has gone.
  Entry* find_vacant(std::uint64_t hash);
  Entry* to_front(std::list<Entry>::iterator entry);
  bool takes_turns(Entry& entry, std::uint64_t places);
  bool seen_often_enough(std::uint64_t hash, unsigned times);
  Entry& add(const Batch& batch, std::uint64_t hash, const std::vector<bool>& outside, HostTies ties,
             std::size_t fewest_nodes);
  [[nodiscard]] std::string what_is_new(const Batch& batch) const;
  [[nodiscard]] std::vector<bool> outside_graphs(const Batch& batch) const;
  void judge(Entry& entry);
  void challenge(CachedPart& part, const Batch& batch);
  void draw(Entry& entry, const Batch& batch, Outline& outline);

  DeviceState* device_;
  bool forced_;
  bool overlaps_copies_;
  bool overlaps_kernels_;
  bool has_slots_;
  Signature signature_;
  Forecast forecast_;
  /// The latest used first.
  std::list<Entry> entries_;
  std::vector<Sighting> sightings_;
  unsigned extra_sightings_ = 0;
  std::unordered_set<Invoke> uncapturable_;
  std::vector<Declared> accesses_;

  GraphStats stats_;
  /// Set for most batches, so it is no string; null while `stats_` has the reason.
  const char* why_on_streams_ = nullptr;
};

}  // namespace braid::detail
