#include "flow/access_map.hpp"

#include <utility>

namespace braid::detail {
namespace {

/// A read that spans more runs than this joins them, so that many reads of a finely divided array
/// do not each walk all of it. Later steps on a part may then wait for more than they need to.
constexpr std::size_t most_runs_in_a_read = 4096;

}  // namespace

void AccessMap::add(const Region& region, const Use& use) {
  if (is_empty(region)) return;
  if (!is_contiguous(region)) return add_view(region, use);
  add_row(begin_of(region), end_of(region), use);
  if (!views_.empty()) absorb_views(begin_of(region), end_of(region), use.writes);
}

void AccessMap::add_view(const Region& region, const Use& use) {
  std::size_t neighbours = 0;
  std::vector<Use>* same = nullptr;
  for_each_view_near(*this, begin_of(region), end_of(region), [&](Views::iterator view) {
    ++neighbours;
    if (same_bytes(view->second.region, region)) same = &view->second.uses;
  });
  if (same != nullptr) {
    if (use.writes) same->clear();
    return note(*same, use);
  }
  // Every later access here looks at each neighbour, so in a crowd a view is cheaper as its rows.
  const std::size_t rows = region.rows * region.slices;
  if (neighbours > rows) {
    for (std::size_t row = 0; row < rows; ++row) {
      const auto begin = reinterpret_cast<std::uintptr_t>(row_of(region, row / region.rows, row % region.rows));
      add_row(begin, begin + region.row_bytes, use);
    }
    return;
  }
  const auto bits = static_cast<unsigned>(std::bit_width(extent_bytes(region)));
  size_classes_ |= std::uint64_t{1} << bits;
  views_.emplace(std::pair{bits, begin_of(region)}, PitchedView{region, {use}});
}

/// A write makes the views within it needless. A read of very many takes their uses over.
void AccessMap::absorb_views(std::uintptr_t begin, std::uintptr_t end, bool written) {
  const auto for_each_within = [&](const auto& visit) {
    for_each_view_near(*this, begin, end, [&](Views::iterator view) {
      if (begin_of(view->second.region) >= begin && end_of(view->second.region) <= end) visit(view);
    });
  };
  if (written) return for_each_within([&](Views::iterator view) { views_.erase(view); });
  if (detail_ != Detail::last_in_lane || views_.size() <= most_runs_in_a_read) return;
  std::size_t count = 0;
  for_each_within([&](Views::iterator /*view*/) { ++count; });
  if (count <= most_runs_in_a_read) return;
  merge(begin, end);
  for_each_within([&](Views::iterator view) {
    for (const Use& use : view->second.uses) note(runs_.at(end).uses, use);
    views_.erase(view);
  });
}

AccessMap::Runs::const_iterator AccessMap::next_run_in(const Region& region, std::uintptr_t address) const {
  for (std::uintptr_t at = first_byte_from(region, address); at < end_of(region);) {
    const auto it = runs_.upper_bound(at);
    if (it == runs_.end() || it->second.begin <= at) return it;
    at = first_byte_from(region, it->second.begin);
  }
  return runs_.end();
}

std::size_t AccessMap::bytes_of_run_in(const Region& region, const Runs::value_type& run) const {
  if (detail_ != Detail::every_use) return 1;
  const std::uintptr_t begin = std::max(run.second.begin, begin_of(region));
  return shared_bytes(region, linear_region(region.data + (begin - begin_of(region)), run.first - begin));
}

std::size_t AccessMap::shared(const Region& a, const Region& b) const {
  if (detail_ == Detail::every_use) return shared_bytes(a, b);
  return overlap(a, b) ? 1 : 0;
}

void AccessMap::add_row(std::uintptr_t begin, std::uintptr_t end, const Use& use) {
  if (const auto same = runs_.find(end); same != runs_.end() && same->second.begin == begin) {
    if (use.writes) same->second.uses.clear();
    note(same->second.uses, use);
    return;
  }

  split_at(end);
  auto it = split_at(begin);
  if (use.writes) {
    runs_.emplace_hint(runs_.erase(it, runs_.upper_bound(end)), end, Run{begin, {use}});
    return;
  }
  std::size_t count = 0;
  for (std::uintptr_t at = begin; at < end; at = (it++)->first, ++count) {
    if (it == runs_.end() || it->second.begin > at) {
      it = runs_.emplace_hint(it, it == runs_.end() ? end : std::min(end, it->second.begin), Run{at, {}});
    }
    note(it->second.uses, use);
  }
  if (count > most_runs_in_a_read && detail_ == Detail::last_in_lane) merge(begin, end);
}

/// Returns the first run at or after `address`.
AccessMap::Runs::iterator AccessMap::split_at(std::uintptr_t address) {
  const auto it = runs_.upper_bound(address);
  if (it != runs_.end() && it->second.begin < address) {
    runs_.emplace_hint(it, address, it->second);
    it->second.begin = address;
  }
  return it;
}

void AccessMap::merge(std::uintptr_t begin, std::uintptr_t end) {
  Run whole{begin, {}};
  auto it = runs_.upper_bound(begin);
  for (; it != runs_.end() && it->first <= end; it = runs_.erase(it)) {
    for (const Use& use : it->second.uses) note(whole.uses, use);
  }
  runs_.emplace_hint(it, end, std::move(whole));
}

void AccessMap::note(std::vector<Use>& uses, const Use& use) const {
  if (detail_ == Detail::last_in_lane) {
    for (Use& known : uses) {
      if (known.lane != use.lane || known.writes != use.writes) continue;
      if (known.position < use.position) known = use;
      return;
    }
  }
  uses.insert(use.writes ? uses.begin() : uses.end(), use);
}

}  // namespace braid::detail
