#include "device/host/host_backend.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <unordered_map>
#include <utility>
#include <vector>

#include "device/blame.hpp"
#include "device/host/functor.hpp"
#include "device/host/heap.hpp"
#include "device/host/scheduler.hpp"
#include "device/region.hpp"
#include "device/value_store.hpp"

namespace braid::detail {
namespace {

using Clock = std::chrono::steady_clock;
using order::Ordering;

/// Handles are ids, moved clear of CUDA's special stream values.
constexpr std::uintptr_t first_handle = 0x100;

/// As on recent GPUs. Priorities are hints, which the host device only reports back.
constexpr int greatest_priority = -5;

template <class Handle>
Handle to_handle(std::uint64_t id) {
  return reinterpret_cast<Handle>(static_cast<std::uintptr_t>(id) + first_handle);
}

std::uint64_t to_id(const void* handle) { return reinterpret_cast<std::uintptr_t>(handle) - first_handle; }

Profile host_profile(const HostOptions& options) {
  Profile profile;
  profile.name = "host device";
  const auto machine_bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  profile.memory_bytes = options.memory_bytes != 0 ? options.memory_bytes : machine_bytes;
  profile.copy_engines = options.copy_engines;
  profile.concurrent_kernels = true;
  return profile;
}

class HostBackend final : public Backend {
 public:
  explicit HostBackend(const HostOptions& options) : profile_(host_profile(options)), heap_(profile_.memory_bytes) {}

  [[nodiscard]] const Profile& profile() const noexcept override { return profile_; }
  void synchronize() override { scheduler_.wait_for_all(); }

  NativeStream create_stream(const StreamOptions& options) override {
    return scheduler_.with_ordering([&](Ordering& ordering) {
      const order::StreamId id = ordering.add_stream(options.blocking);
      priorities_[id] = std::clamp(options.priority, greatest_priority, 0);
      return to_handle<NativeStream>(id);
    });
  }

  void destroy(NativeStream stream) noexcept override {
    scheduler_.with_ordering([&](Ordering& ordering) {
      ordering.remove_stream(to_id(stream));
      priorities_.erase(to_id(stream));
    });
  }

  int priority(NativeStream stream) override {
    return scheduler_.with_ordering([&, id = resolve(stream)](Ordering& /*locked*/) { return priorities_[id]; });
  }

  bool query(NativeStream stream) override {
    const auto pending = scheduler_.with_ordering([id = resolve(stream)](Ordering& ordering) {
      if (!ordering.has_stream(id)) throw UsageError{"that is no stream of the host device"};
      return ordering.pending(id);
    });
    return scheduler_.finished(pending, Scheduler::Faults::unreported);
  }

  void synchronize(NativeStream stream) override { scheduler_.wait_for_stream(resolve(stream)); }

  NativeEvent create_event(bool timing) override {
    return scheduler_.with_ordering([&](Ordering& ordering) {
      const order::EventId id = ordering.add_event();
      if (timing) times_[id] = nullptr;
      return to_handle<NativeEvent>(id);
    });
  }

  void destroy(NativeEvent event) noexcept override {
    scheduler_.with_ordering([&](Ordering& ordering) {
      ordering.remove_event(to_id(event));
      times_.erase(to_id(event));
    });
  }

  void record(NativeStream stream, NativeEvent event) override {
    const order::StreamId id = resolve(stream);
    const bool timed = scheduler_.with_ordering([&](Ordering& /*locked*/) { return times_.contains(to_id(event)); });
    const Stamp stamp = timed ? std::make_shared<Stamp::element_type>() : nullptr;
    const auto place = [&](Ordering& ordering) {
      if (timed) times_[to_id(event)] = stamp;
      return ordering.record(known(ordering, event), id);
    };
    scheduler_.submit(id, place, timed ? Scheduler::Work{[stamp] { *stamp = Clock::now(); }} : nullptr);
  }

  void wait(NativeStream stream, NativeEvent event) override {
    const order::StreamId id = resolve(stream);
    scheduler_.submit(id, [&](Ordering& ordering) { return ordering.wait(id, known(ordering, event)); }, nullptr);
  }

  bool query(NativeEvent event) override { return scheduler_.finished(snapshot(event), Scheduler::Faults::all); }
  void synchronize(NativeEvent event) override { scheduler_.wait(snapshot(event)); }

  double elapsed_us(NativeEvent start, NativeEvent end) override {
    return std::chrono::duration<double, std::micro>{time_of(end) - time_of(start)}.count();
  }

  void* allocate(Space space, std::size_t bytes) override { return heap_.allocate(space, bytes); }
  void free(Space /*space*/, void* data) noexcept override { heap_.free(data); }
  void* allocate_on(NativeStream /*stream*/, std::size_t bytes) override {
    return heap_.allocate(Space::device, bytes);
  }

  void free_on(NativeStream stream, void* data) noexcept override {
    failure_of([&] { enqueue(stream, [this, data] { heap_.free(data); }, true); });
  }

  void free_adopted(Space space, void* data) noexcept override { free(space, data); }
  void trim() override {}
  Location locate(const void* data, std::size_t bytes) override { return heap_.locate(data, bytes); }

  void copy(NativeStream stream, const Region& from, const Region& to) override {
    const order::OperationId id = enqueue(stream, [from, to] { copy_rows(from, to); });
    const MemoryKind source = locate(from.data, 1).kind;
    const MemoryKind destination = locate(to.data, 1).kind;
    const bool ordinary = source == MemoryKind::ordinary || destination == MemoryKind::ordinary;
    if (ordinary || (source != MemoryKind::device && destination != MemoryKind::device)) scheduler_.wait({id});
  }

  void fill(NativeStream stream, const Region& to, const void* pattern, std::size_t pattern_bytes) override {
    const auto* first = static_cast<const std::byte*>(pattern);
    enqueue(stream,
            [to, bytes = std::vector(first, first + pattern_bytes)] { fill_rows(to, bytes.data(), bytes.size()); });
  }

  void call(NativeStream stream, std::function<void()> function) override { enqueue(stream, std::move(function)); }

  const char* name_of(const Kernel& kernel) override { return kernel.name != nullptr ? kernel.name : "launch"; }

  Kernel prepare(const Launch& launch) override {
    if (launch.kernel.name == nullptr) {
      throw UsageError{"a __global__ kernel needs a GPU; on the host device, use for_each with a functor"};
    }
    if (launch.kernel.on_host == nullptr) throw UsageError{device_only_functor};
    return launch.kernel;
  }

  void launch(NativeStream stream, const Launch& launch, const Origin& origin) override {
    auto store = std::make_shared<ValueStore>();
    Launch kept = launch;
    kept.arguments = store->keep(launch.arguments);
    enqueue(stream, [store, kept, origin = Origin{store->keep(origin.name), origin.where}] {
      as_step(origin, [&] { run_functor(kept); });
    });
  }

  void prepare_library_call() override {
    throw UsageError{"an on_stream step needs a GPU; on the host device, use a host step or for_each"};
  }
  void library_call(NativeStream /*stream*/, const Call& /*call*/) override { prepare_library_call(); }

 private:
  /// When one record of a timing event completed; the epoch until then.
  using Stamp = std::shared_ptr<std::atomic<Clock::time_point>>;

  /// The calling thread's default streams, which end with it.
  struct ThreadStreams {
    ThreadStreams() = default;
    ThreadStreams(const ThreadStreams&) = delete;
    ThreadStreams& operator=(const ThreadStreams&) = delete;
    ~ThreadStreams() {
      for (const auto& [backend, stream] : streams) backend->destroy(stream);
    }
    std::unordered_map<HostBackend*, NativeStream> streams;
  };

  order::StreamId resolve(NativeStream stream) {
    if (stream == legacy_stream()) return Ordering::legacy_stream;
    if (stream != per_thread_stream()) return to_id(stream);
    thread_local ThreadStreams mine;
    NativeStream& own = mine.streams[this];
    if (own == nullptr) own = create_stream({.blocking = true});
    return to_id(own);
  }

  static order::EventId known(const Ordering& ordering, NativeEvent event) {
    if (!ordering.has_event(to_id(event))) throw UsageError{"that is no event of the host device"};
    return to_id(event);
  }

  std::vector<order::OperationId> snapshot(NativeEvent event) {
    return {scheduler_.with_ordering([&](Ordering& ordering) { return ordering.snapshot(known(ordering, event)); })};
  }

  Clock::time_point time_of(NativeEvent event) {
    return scheduler_.with_ordering([&](Ordering& /*locked*/) {
      const auto found = times_.find(to_id(event));
      if (found == times_.end() || !found->second || found->second->load() == Clock::time_point{})
        throw untimed_events();
      return found->second->load();
    });
  }

  order::OperationId enqueue(NativeStream stream, Scheduler::Work work, bool despite_faults = false) {
    const order::StreamId id = resolve(stream);
    return scheduler_.submit(
        id, [id](Ordering& ordering) { return ordering.submit(id); }, std::move(work), despite_faults);
  }

  Profile profile_;
  Heap heap_;
  Scheduler scheduler_;
  // Guarded by the scheduler's lock.
  std::unordered_map<order::StreamId, int> priorities_;
  std::unordered_map<order::EventId, Stamp> times_;
};

}  // namespace

std::unique_ptr<Backend> make_host_backend(const HostOptions& options) {
  return std::make_unique<HostBackend>(options);
}

}  // namespace braid::detail
