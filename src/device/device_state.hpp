#pragma once

#include <array>
#include <atomic>
#include <braid/device.hpp>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "device/allocation.hpp"
#include "device/backend.hpp"
#include "device/helpers.hpp"
#include "device/keeper.hpp"
#include "device/memory_pool.hpp"
#include "device/snapshot.hpp"

namespace braid::detail {

/// What all users of one device share. It is never destroyed, so that buffers and flows in global
/// objects can outlive `main`. Every call is thread-safe.
class DeviceState {
 public:
  /// Buffers that were destroyed while in use.
  struct Orphans {
    std::atomic<std::size_t> count = 0;
    std::atomic<std::size_t> bytes = 0;
  };

  DeviceState(std::unique_ptr<Backend> backend, int index);

  [[nodiscard]] Backend& backend() const noexcept { return *backend_; }
  [[nodiscard]] GraphBackend& graphs() const noexcept { return backend_->graphs(); }
  [[nodiscard]] int index() const noexcept { return index_; }
  [[nodiscard]] bool is_gpu() const noexcept { return index_ >= 0; }
  Helpers& helpers() noexcept { return helpers_; }

  /// A non-blocking stream for the caller alone. It must be idle when given back, with the same priority.
  NativeStream take_stream(int priority = 0);
  void give_back(NativeStream stream, int priority = 0) noexcept;

  void* allocate(Space space, std::size_t bytes);
  MemoryPool& pool(Space space) noexcept { return space == Space::device ? device_pool_ : pinned_pool_; }
  std::atomic<std::size_t>& usage(Space space) noexcept { return usage_.at(static_cast<std::size_t>(space)); }
  std::atomic<std::size_t>& ring_bytes() noexcept { return ring_bytes_; }
  Orphans& orphans() noexcept { return orphans_; }
  Keeper& keeper() noexcept { return keeper_; }

 private:
  friend Snapshot;

  std::vector<NativeStream>& idle_streams(int priority) noexcept;
  NativeEvent take_event(bool timing);
  void give_back(NativeEvent event, bool timing) noexcept;

  std::unique_ptr<Backend> backend_;
  int index_;
  Helpers helpers_;
  MemoryPool device_pool_;
  MemoryPool pinned_pool_;
  std::array<std::atomic<std::size_t>, 2> usage_{};
  std::atomic<std::size_t> ring_bytes_ = 0;
  Orphans orphans_;
  Keeper keeper_{*this};

  std::mutex idle_mutex_;
  /// By priority: 0, -1 and so on, for more levels than any GPU has.
  std::array<std::vector<NativeStream>, 16> idle_streams_;
  std::array<std::vector<NativeEvent>, 2> idle_events_;
};

}  // namespace braid::detail
