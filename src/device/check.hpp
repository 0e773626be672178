#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <utility>

#include "base/arithmetic.hpp"
#include "device/device_state.hpp"
#include "device/op.hpp"
#include "memory/region.hpp"

namespace braid::detail {

/// The caller's own spans that the device was found to address. Asking CUDA costs as much as the rest of a step.
class KnownSpans {
 public:
  /// An answer holds until `epoch` changes, as it must whenever the caller may free declared memory.
  explicit KnownSpans(const std::atomic<std::uint64_t>& epoch) : epoch_(&epoch) {}

  [[nodiscard]] std::uint64_t epoch() const noexcept { return epoch_->load(std::memory_order_relaxed); }
  [[nodiscard]] bool has(const Region& region) const {
    const Entry& entry = entries_[place_of(region)];
    return entry.epoch == epoch() && entry.data == region.data && entry.bytes >= extent_bytes(region);
  }
  /// With the epoch from before the question.
  void add(const Region& region, std::uint64_t asked_in) {
    entries_[place_of(region)] = {region.data, extent_bytes(region), asked_in};
  }

  /// An allocation that a step of the open batch uses cannot be freed, so all that is known of it holds until `batch`
  /// changes. With 0, none is remembered.
  void enter_batch(std::uint64_t batch) noexcept {
    if (std::exchange(batch_, batch) != batch) allocation_count_ = 0;
  }
  [[nodiscard]] bool is_in_device_allocation(const Region& region) const {
    return std::any_of(allocations_.begin(), allocations_.begin() + allocation_count_, [&](const Location& each) {
      const std::size_t offset = begin_of(region) - each.begin;
      return offset < each.bytes && extent_bytes(region) <= each.bytes - offset;
    });
  }
  void add(const Location& location) {
    if (batch_ == 0 || location.kind != MemoryKind::device || allocation_count_ == allocations_.size()) return;
    allocations_[allocation_count_++] = location;
  }

 private:
  struct Entry {
    const std::byte* data = nullptr;
    std::size_t bytes = 0;
    std::uint64_t epoch = 0;
  };

  [[nodiscard]] std::size_t place_of(const Region& region) const {
    return (begin_of(region) * golden_ratio >> 32U) % entries_.size();
  }

  const std::atomic<std::uint64_t>* epoch_;
  std::array<Entry, 64> entries_{};
  std::uint64_t batch_ = 0;
  std::array<Location, 16> allocations_{};
  std::size_t allocation_count_ = 0;
};

/// What the check of a copy or a fill found.
struct MemoryFacts {
  MemoryKind source = MemoryKind::device;
  MemoryKind destination = MemoryKind::device;
  /// A side is a `__constant__` or `__device__` variable.
  bool has_symbol = false;
};

/// Checks the operations of streams, graphs and flows. It serves one thread at a time.
class Checker {
 public:
  explicit Checker(DeviceState& device, KnownSpans* known = nullptr) : device_(&device), known_(known) {}

  /// Throws `UsageError` unless the operation can run, and readies it in place; with nothing to do, its kind becomes
  /// `none`. The accesses of a copy or a fill are then the checker's own, until it checks another.
  MemoryFacts check(Op& op);

  /// The part of that which depends on more than an operation's bytes: whether the device can address its arguments.
  void require_addressable(std::span<const Declared> accesses);
  [[nodiscard]] bool is_known_addressable(const Region& region) const {
    return region.owner != nullptr ? &region.owner->device() == device_ : known_ != nullptr && known_->has(region);
  }

 private:
  void check_kernel(Op& op);
  void check_host_call(const Op& op);
  MemoryFacts check_copy(Op& op);
  MemoryFacts check_fill(Op& op);
  MemoryKind check_side(Region& side, bool& has_symbol);

  DeviceState* device_;
  KnownSpans* known_;
  Sides sides_;
};

}  // namespace braid::detail
