#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "device/overlap.hpp"
#include "device/region.hpp"

namespace braid::detail {

/// One step's use of some bytes.
struct Use {
  std::uint64_t position = 0;
  /// The step's index in its batch.
  std::uint32_t step = 0;
  std::uint16_t lane = 0;
  bool writes = false;
};

/// For each byte, the last write and the reads since, and perhaps some earlier uses.
///
/// Memory without gaps is kept as disjoint runs. A pitched view is kept whole, so that its cost does
/// not grow with its rows; views may overlap runs and each other.
class AccessMap {
 public:
  enum class Detail : std::uint8_t {
    every_use,
    /// A later use in a lane stands for the earlier ones, which bounds the uses of a byte.
    last_in_lane,
  };

  explicit AccessMap(Detail detail) : detail_(detail) {}

  /// Calls `visit(use, bytes)` for each use that an access must follow, once for each run or view
  /// that it meets. The bytes that they share are exact only with `Detail::every_use`.
  template <class Visit>
  void for_each_conflict(const Region& region, bool writes, const Visit& visit) const {
    if (is_empty(region)) return;
    const auto visit_uses = [&](const std::vector<Use>& uses, std::size_t bytes) {
      for (const Use& use : uses) {
        if (!writes && !use.writes) break;
        visit(use, bytes);
      }
    };
    const std::uintptr_t begin = begin_of(region);
    const std::uintptr_t end = end_of(region);
    if (is_contiguous(region)) {
      for (auto it = runs_.upper_bound(begin); it != runs_.end() && it->second.begin < end; ++it)
        visit_uses(it->second.uses, std::min(end, it->first) - std::max(begin, it->second.begin));
    } else {
      for (auto it = next_run_in(region, begin); it != runs_.end(); it = next_run_in(region, it->first))
        visit_uses(it->second.uses, bytes_of_run_in(region, *it));
    }
    for_each_view_near(*this, begin, end, [&](auto view) {
      if (!writes && !view->second.uses.front().writes) return;
      if (const std::size_t bytes = shared(region, view->second.region)) visit_uses(view->second.uses, bytes);
    });
  }

  void add(const Region& region, const Use& use);

  template <class Predicate>
  void forget(const Predicate& is_over) {
    const auto sweep = [&](auto& entries) {
      for (auto it = entries.begin(); it != entries.end();) {
        std::erase_if(it->second.uses, is_over);
        it = it->second.uses.empty() ? entries.erase(it) : std::next(it);
      }
    };
    sweep(runs_);
    sweep(views_);
    if (views_.empty()) size_classes_ = 0;
  }

  void clear() noexcept {
    runs_.clear();
    views_.clear();
    size_classes_ = 0;
  }
  [[nodiscard]] std::size_t size() const noexcept { return runs_.size() + views_.size(); }

 private:
  /// Bytes with the same uses, writes first.
  struct Run {
    std::uintptr_t begin;
    std::vector<Use> uses;
  };
  /// Keyed by where each ends.
  using Runs = std::map<std::uintptr_t, Run>;

  struct PitchedView {
    Region region;
    std::vector<Use> uses;
  };
  /// Keyed by the number of bits in the extent and then by the start, which bounds a search.
  using Views = std::multimap<std::pair<unsigned, std::uintptr_t>, PitchedView>;

  /// Visits the views whose extents meet the range; `visit` may erase the one that it is given.
  template <class Self, class Visit>
  static void for_each_view_near(Self& self, std::uintptr_t begin, std::uintptr_t end, const Visit& visit) {
    for (std::uint64_t classes = self.size_classes_; classes != 0; classes &= classes - 1) {
      const auto bits = static_cast<unsigned>(std::countr_zero(classes));
      auto it = self.views_.lower_bound({bits, begin - std::min(begin, std::uintptr_t{1} << bits)});
      while (it != self.views_.end() && it->first < std::pair{bits, end}) {
        const auto view = it++;
        if (end_of(view->second.region) > begin) visit(view);
      }
    }
  }

  /// The first run that has one of the region's bytes at or after `address`.
  [[nodiscard]] Runs::const_iterator next_run_in(const Region& region, std::uintptr_t address) const;
  [[nodiscard]] std::size_t bytes_of_run_in(const Region& region, const Runs::value_type& run) const;
  [[nodiscard]] std::size_t shared(const Region& a, const Region& b) const;

  void add_view(const Region& region, const Use& use);
  void absorb_views(std::uintptr_t begin, std::uintptr_t end, bool written);
  void add_row(std::uintptr_t begin, std::uintptr_t end, const Use& use);
  Runs::iterator split_at(std::uintptr_t address);
  void merge(std::uintptr_t begin, std::uintptr_t end);
  void note(std::vector<Use>& uses, const Use& use) const;

  Detail detail_;
  Runs runs_;
  Views views_;
  /// A bit for each first part of a key in `views_`.
  std::uint64_t size_classes_ = 0;
};

}  // namespace braid::detail
