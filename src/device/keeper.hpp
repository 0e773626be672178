#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "device/belongings.hpp"
#include "device/snapshot.hpp"

namespace braid::detail {

/// Keeps alive what the operations in a device's streams use. Every call is thread-safe.
class Keeper {
 public:
  /// Stands for the operations that have been issued so far.
  enum class Moment : std::uint64_t {};

  explicit Keeper(DeviceState& device) : device_(&device) {}

  /// Keeps them until the work now in `stream` has ended.
  void keep_for(NativeStream stream, Belongings belongings);
  /// The same, but a few small buffers get no event until one of them has been destroyed. The caller must `close` the
  /// stream before destroying it.
  void hold_for(NativeStream stream, Belongings belongings);
  void close(NativeStream stream) noexcept;

  /// Keeps them for a capture's graph. Those of a capture that is not braid's are never taken.
  void keep_for_capture(std::uint64_t capture, const Belongings& belongings);
  Belongings take_captured(std::uint64_t capture);

  [[nodiscard]] Moment now() const noexcept { return Moment{uses_.load()}; }
  /// Lets go of those whose events have happened, and of those held before `ended`; in every stream or in one.
  void release_finished(Moment ended = {}) noexcept;
  void release_finished(NativeStream stream, Moment ended) noexcept;

 private:
  struct Kept {
    Ref<Snapshot> until;
    Belongings belongings;
  };
  struct Held {
    Ref<Allocation> allocation;
    Moment last_use;
  };
  struct InUse {
    std::deque<Kept> kept;
    std::vector<Held> held;
  };

  void take_finished(InUse& in_use, Moment ended, std::vector<Belongings>& finished) noexcept;

  DeviceState* device_;
  std::mutex mutex_;
  std::atomic<std::uint64_t> uses_ = 0;
  std::unordered_map<NativeStream, InUse> streams_;
  std::unordered_map<std::uint64_t, Belongings> captured_;
};

}  // namespace braid::detail
