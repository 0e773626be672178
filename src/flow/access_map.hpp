#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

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

/// For each byte, the last write and the reads since.
class AccessMap {
 public:
  enum class Detail : std::uint8_t {
    every_use,
    /// A later use in a lane stands for the earlier ones, which bounds the uses of a byte.
    last_in_lane,
  };

  explicit AccessMap(Detail detail) : detail_(detail) {}

  /// Calls `visit(use, bytes)` for each use that an access must follow, once for each run of bytes.
  template <class Visit>
  void for_each_conflict(const Region& region, bool writes, const Visit& visit) const {
    for_each_row(region, [&](std::uintptr_t begin, std::uintptr_t end) {
      for (auto it = runs_.upper_bound(begin); it != runs_.end() && it->second.begin < end; ++it) {
        const std::size_t bytes = std::min(end, it->first) - std::max(begin, it->second.begin);
        for (const Use& use : it->second.uses) {
          if (!writes && !use.writes) break;
          visit(use, bytes);
        }
      }
    });
  }

  void add(const Region& region, const Use& use);

  template <class Predicate>
  void forget(const Predicate& is_over) {
    for (auto it = runs_.begin(); it != runs_.end();) {
      std::erase_if(it->second.uses, is_over);
      it = it->second.uses.empty() ? runs_.erase(it) : std::next(it);
    }
  }

  void clear() noexcept { runs_.clear(); }
  [[nodiscard]] std::size_t size() const noexcept { return runs_.size(); }

 private:
  /// Bytes with the same uses, writes first.
  struct Run {
    std::uintptr_t begin;
    std::vector<Use> uses;
  };
  /// Keyed by where each ends.
  using Runs = std::map<std::uintptr_t, Run>;

  template <class Visit>
  static void for_each_row(const Region& region, const Visit& visit) {
    if (is_empty(region)) return;
    const auto first = reinterpret_cast<std::uintptr_t>(region.data);
    if (is_contiguous(region)) return visit(first, first + size_bytes(region));
    for (std::size_t row = 0; row < region.rows; ++row) {
      visit(first + (row * region.pitch), first + (row * region.pitch) + region.row_bytes);
    }
  }

  void add_row(std::uintptr_t begin, std::uintptr_t end, const Use& use);
  Runs::iterator split_at(std::uintptr_t address);
  void merge(std::uintptr_t begin, std::uintptr_t end);
  void note(std::vector<Use>& uses, const Use& use) const;

  Detail detail_;
  Runs runs_;
};

}  // namespace braid::detail
