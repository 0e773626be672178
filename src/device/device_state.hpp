#pragma once

#include <array>
#include <atomic>
#include <braid/device.hpp>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "device/allocation.hpp"
#include "device/backend.hpp"
#include "device/belongings.hpp"
#include "device/helpers.hpp"
#include "device/memory_pool.hpp"
#include "device/recycled.hpp"

namespace braid::detail {

/// An event from the device's pool, recorded once. It goes back when the last holder lets go.
class Snapshot final : public Counted {
 public:
  Snapshot(DeviceState& device, NativeStream stream, bool timing = false);
  ~Snapshot() override;
  static void* operator new(std::size_t bytes) { return take_recycled(bytes); }
  static void operator delete(void* memory) noexcept { recycle(memory, sizeof(Snapshot)); }

  [[nodiscard]] NativeEvent event() const noexcept { return event_; }
  [[nodiscard]] bool is_timed() const noexcept { return timing_; }

 private:
  DeviceState* device_;
  bool timing_;
  NativeEvent event_;
};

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

  /// Keeps them until the work now in `stream` has ended.
  void keep_for(NativeStream stream, Belongings belongings);
  /// Keeps them for a capture's graph. Those of a capture that is not braid's are never taken.
  void keep_for_capture(std::uint64_t capture, const Belongings& belongings);
  Belongings take_captured(std::uint64_t capture);
  /// Lets go of those whose work has ended, in every stream or in one.
  void release_finished() noexcept;
  void release_finished(NativeStream stream) noexcept;

 private:
  friend Snapshot;

  struct Kept {
    Ref<Snapshot> until;
    Belongings belongings;
  };

  std::vector<NativeStream>& idle_streams(int priority) noexcept;
  NativeEvent take_event(bool timing);
  void give_back(NativeEvent event, bool timing) noexcept;
  void take_finished(std::deque<Kept>& kept, std::vector<Kept>& finished) noexcept;

  std::unique_ptr<Backend> backend_;
  int index_;
  Helpers helpers_;
  MemoryPool device_pool_;
  MemoryPool pinned_pool_;
  std::array<std::atomic<std::size_t>, 2> usage_{};
  std::atomic<std::size_t> ring_bytes_ = 0;
  Orphans orphans_;

  std::mutex idle_mutex_;
  /// By priority: 0, -1 and so on, for more levels than any GPU has.
  std::array<std::vector<NativeStream>, 16> idle_streams_;
  std::array<std::vector<NativeEvent>, 2> idle_events_;

  std::mutex kept_mutex_;
  std::unordered_map<NativeStream, std::deque<Kept>> kept_;
  std::unordered_map<std::uint64_t, Belongings> captured_;
};

}  // namespace braid::detail
