#include "flow/graph/signature.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <optional>
#include <tuple>

#include "device/arithmetic.hpp"
#include "device/region.hpp"

namespace braid::detail {
namespace {

std::uint64_t kind_word(const Batch& batch, const Step& step) {
  const Shape& shape = step.launch.shape;
  const bool is_copy = step.kind == StepKind::copy || step.kind == StepKind::staged_copy;
  const bool byte_fill = step.kind == StepKind::fill && step.launch.arguments.types[0].size == 1;
  std::uint64_t word = step.access_count;
  for (const bool flag : {step.barrier, step.by_kernel, shape.cooperative, shape.early_start, shape.cluster != Dim{},
                          step.capturing.allowed, byte_fill, is_copy && is_long_copy(batch, step),
                          is_copy && !is_one_row(batch.accesses(step)[0].region)}) {
    word = (word << 1U) | (flag ? 1U : 0U);
  }
  return (word << 16U) | (std::uint64_t{static_cast<std::uint8_t>(step.kind)} << 8U) |
         static_cast<std::uint8_t>(step.lane);
}

std::uint64_t code_word(const Step& step) {
  const Kernel& kernel = step.launch.kernel;
  if (kernel.on_gpu != nullptr) return reinterpret_cast<std::uintptr_t>(kernel.on_gpu);
  return kernel.on_host != nullptr ? reinterpret_cast<std::uintptr_t>(kernel.on_host)
                                   : reinterpret_cast<std::uintptr_t>(step.invoke);
}

}  // namespace

bool is_long_copy(const Batch& batch, const Step& step) {
  if (step.stage == Stage::compute) return false;
  if (step.by_kernel) return size_bytes(batch.accesses(step)[0].region) > 2 * longest_short_copy_bytes;
  const auto accesses = batch.accesses(step);
  return std::max(size_bytes(accesses[0].region), size_bytes(accesses[1].region)) > longest_short_copy_bytes;
}

Declared RegionAccess::in(const std::vector<Region>& regions) const {
  const Region& first = regions[region];
  return {last == region ? first : linear_region(first.data, end_of(regions[last]) - begin_of(first)), mode};
}

void Signature::read(const Batch& batch) {
  words_.clear();
  step_ends_.clear();
  regions_.clear();
  region_of_.clear();
  table_.assign(std::bit_ceil((2 * batch.access_count()) + 1), no_region);
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const Step& step = batch[index];
    words_.push_back(kind_word(batch, step));
    words_.push_back(code_word(step));
    if (const Dim& cluster = step.launch.shape.cluster; cluster != Dim{})
      words_.insert(words_.end(), {cluster.x, cluster.y, cluster.z});
    for (const Declared& access : batch.accesses(step)) {
      region_of_.push_back(is_empty(access.region) ? no_region : number(access.region));
      words_.push_back((std::uint64_t{region_of_.back()} << 1U) | (is_write(access) ? 1U : 0U));
    }
    step_ends_.push_back(words_.size());
  }
  // No step's first word is this, so the steps of one shape never read as the overlaps of another.
  words_.push_back(UINT64_MAX);
  describe_overlaps();
}

std::uint32_t Signature::number(const Region& region) {
  const std::size_t mask = table_.size() - 1;
  for (std::size_t slot = (begin_of(region) + size_bytes(region)) * golden_ratio >> 32U;; ++slot) {
    std::uint32_t& known = table_[slot & mask];
    if (known == no_region) {
      known = static_cast<std::uint32_t>(regions_.size());
      regions_.push_back(region);
    }
    if (same_bytes(regions_[known], region)) return known;
  }
}

/// Regions that touch no other need no words, so their order in memory does not matter.
void Signature::describe_overlaps() {
  by_address_.resize(regions_.size());
  std::iota(by_address_.begin(), by_address_.end(), 0U);
  std::ranges::sort(by_address_, {}, [this](std::uint32_t region) { return begin_of(regions_[region]); });
  overlaps_.clear();
  for (auto first = by_address_.begin(); first != by_address_.end();) {
    auto last = first + 1;
    for (std::uintptr_t end = end_of(regions_[*first]); last != by_address_.end() && begin_of(regions_[*last]) < end;
         ++last) {
      end = std::max(end, end_of(regions_[*last]));
    }
    if (last - first > 1) describe_cluster({first, last});
    first = last;
  }
  std::ranges::sort(overlaps_);
  for (const auto& overlap : overlaps_) words_.insert(words_.end(), overlap.begin(), overlap.end());
}

/// For runs, the order of their ends says how they overlap. Pitched views need their exact places.
void Signature::describe_cluster(std::span<const std::uint32_t> cluster) {
  bounds_.clear();
  bool has_gaps = false;
  for (const std::uint32_t member : cluster) {
    bounds_.insert(bounds_.end(), {begin_of(regions_[member]), end_of(regions_[member])});
    has_gaps = has_gaps || !is_contiguous(regions_[member]);
  }
  std::ranges::sort(bounds_);
  const auto rank = [this](std::uintptr_t bound) {
    return static_cast<std::uint64_t>(std::ranges::lower_bound(bounds_, bound) - bounds_.begin());
  };
  const std::uint32_t leader = std::ranges::min(cluster);
  for (const std::uint32_t member : cluster) {
    const Region& region = regions_[member];
    if (has_gaps) {
      overlaps_.push_back({member, leader, begin_of(region) - bounds_.front(), region.row_bytes, region.rows,
                           region.pitch, region.slices, region.slice_pitch});
    } else {
      overlaps_.push_back({member, leader, rank(begin_of(region)), rank(end_of(region))});
    }
  }
}

std::vector<RegionAccess> Signature::accesses_of(const Batch& batch, std::span<const std::uint32_t> steps) const {
  std::map<std::uint32_t, bool> written;
  for (const std::uint32_t index : steps) {
    const Step& step = batch[index];
    for (std::size_t i = 0; i < step.access_count; ++i)
      written[region_of_[step.first_access + i]] |= is_write(batch.accesses(step)[i]);
  }
  written.erase(no_region);

  std::vector<std::pair<std::uint32_t, bool>> outer_first{written.begin(), written.end()};
  std::ranges::sort(outer_first, {}, [this](const auto& each) {
    const Region& region = regions_[each.first];
    return std::tuple{begin_of(region), ~end_of(region), !each.second};
  });
  std::vector<RegionAccess> accesses;
  // The latest access to runs that is a read, and the latest that is a write.
  std::array<std::optional<std::size_t>, 2> latest;
  const auto reach = [&](bool writes) {
    const std::optional<std::size_t>& index = latest.at(writes ? 1 : 0);
    return index ? end_of(regions_[accesses[*index].last]) : 0;
  };
  for (const auto& [number, writes] : outer_first) {
    const Region& region = regions_[number];
    if (end_of(region) <= std::max(reach(true), reach(writes))) continue;
    std::optional<std::size_t>& alike = latest.at(writes ? 1 : 0);
    if (alike && is_contiguous(region) && begin_of(region) < reach(writes)) {
      accesses[*alike].last = number;
      continue;
    }
    if (is_contiguous(region)) alike = accesses.size();
    accesses.push_back({number, number, writes ? AccessMode::write : AccessMode::read});
  }
  return accesses;
}

std::uint64_t Signature::hash() const noexcept {
  std::uint64_t hash = words_.size();
  for (const std::uint64_t word : words_) hash = std::rotl((hash ^ word) * golden_ratio, 29);
  return hash;
}

std::uint64_t Signature::hash_of_places() const noexcept {
  std::uint64_t hash = 1;
  for (const Region& region : regions_)
    hash = std::rotl((hash ^ begin_of(region)) * golden_ratio, 29) + region.row_bytes;
  return hash;
}

std::size_t Signature::step_at(std::size_t word) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(step_ends_, word) - step_ends_.begin());
}

}  // namespace braid::detail
