#include "flow/access_map.hpp"

#include <utility>

namespace braid::detail {
namespace {

/// A read that spans more runs than this joins them, so that many reads of a finely divided array
/// do not each walk all of it. Later steps on a part may then wait for more than they need to.
constexpr std::size_t most_runs_in_a_read = 4096;

}  // namespace

void AccessMap::add(const Region& region, const Use& use) {
  for_each_row(region, [&](std::uintptr_t begin, std::uintptr_t end) { add_row(begin, end, use); });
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
