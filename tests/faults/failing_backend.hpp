// The host device, with calls that fail on request and a count of what is alive.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <string>
#include <vector>

#include "device/graph_backend.hpp"
#include "faults/pending_work.hpp"

namespace braid::test {

enum class Failure : std::uint8_t {
  /// One call throws `DeviceError`, or `MemoryError` if it allocates.
  once,
  /// The same, counting only the calls that allocate or create something.
  creation,
  /// Only allocations count, and from one of them on all throw `MemoryError`.
  no_memory,
  /// From one call on all throw `FaultError`, and nothing runs any more.
  fault,
};

/// What has been made and not destroyed.
struct Alive {
  std::atomic<int> streams = 0;
  std::atomic<int> events = 0;
  std::atomic<int> graphs = 0;
  std::atomic<int> executables = 0;
  std::atomic<int> captures = 0;
  std::atomic<int> allocations = 0;
};

/// A call that fails has no effect, except that `end_capture` still ends the capture. Unlike the host device it runs
/// `on_stream` steps, whose callables can borrow their stream as a `Stream`.
class FailingBackend final : public detail::Backend, public detail::GraphBackend {
 public:
  FailingBackend();

  /// Makes a call fail, counting from 1 and from now.
  void fail(Failure failure, std::size_t call);
  /// Lets every call succeed again.
  void recover();
  /// The first call that has failed since `fail`; empty if none has.
  [[nodiscard]] std::string failed_call();

  /// The calls that are made while `work` runs.
  std::vector<std::string> calls_in(const std::function<void()>& work);

  /// From now on an upload of one pinned word takes its value in the call, unless its stream has had work or a wait of
  /// its own, or been found busy, since the device was synchronized. Driver 580 does that.
  void read_short_sources_at_the_call() noexcept { reads_at_the_call_ = true; }

  [[nodiscard]] const Alive& alive() const noexcept { return alive_; }
  PendingWork& pending() noexcept { return pending_; }

  [[nodiscard]] const Profile& profile() const noexcept override { return host_->profile(); }
  GraphBackend& graphs() noexcept override { return *this; }
  void synchronize() override;
  NativeStream create_stream(const StreamOptions& options) override;
  void destroy(NativeStream stream) noexcept override;
  int priority(NativeStream stream) override;
  bool query(NativeStream stream) override;
  void synchronize(NativeStream stream) override;
  NativeEvent create_event(bool timing) override;
  void destroy(NativeEvent event) noexcept override;
  void record(NativeStream stream, NativeEvent event) override;
  void wait(NativeStream stream, NativeEvent event) override;
  bool query(NativeEvent event) override;
  void synchronize(NativeEvent event) override;
  double elapsed_us(NativeEvent start, NativeEvent end) override;
  void* allocate(detail::Space space, std::size_t bytes) override;
  void free(detail::Space space, void* data) noexcept override;
  void* allocate_on(NativeStream stream, std::size_t bytes) override;
  void free_on(NativeStream stream, void* data) noexcept override;
  void free_adopted(detail::Space space, void* data) noexcept override;
  void trim() override;
  detail::Location locate(const void* data, std::size_t bytes) override;
  bool can_address(const void* data) override { return locate(data, 1).kind != detail::MemoryKind::pageable; }
  void copy(NativeStream stream, const detail::Region& from, const detail::Region& to) override;
  void fill(NativeStream stream, const detail::Region& to, const void* pattern, std::size_t pattern_bytes) override;
  void call(NativeStream stream, detail::HostFunction& function) override;
  const char* name_of(const detail::Kernel& kernel) override;
  Shape shape_for(const detail::Kernel& kernel, const detail::Work& work) override;
  detail::Kernel prepare(const detail::Launch& launch) override;
  void launch(NativeStream stream, const detail::Launch& launch, const detail::Origin& origin) override;
  std::vector<ProbeCount> take_probes(const void* symbol) override;
  void prepare_library_call() override;
  void library_call(NativeStream stream, detail::Invoke invoke, const detail::Arguments& arguments) override;

  void begin_capture(NativeStream stream, CaptureMode mode) override;
  NativeGraph end_capture(NativeStream stream) override;
  std::optional<std::uint64_t> capture_of(NativeStream stream) override;
  bool bars_legacy_stream() override;
  NativeGraph create() override;
  void destroy(NativeGraph graph) noexcept override;
  NativeNode add(NativeGraph graph, const detail::Op& op) override;
  void connect(NativeGraph graph, NativeNode from, NativeNode to, bool early) override;
  std::optional<detail::LoopBody> add_loop(NativeGraph graph, const detail::LoopSpec& loop) override;
  std::vector<NativeNode> nodes(NativeGraph graph) override;
  std::vector<NativeNode> followers(NativeNode node) override;
  detail::CaptureContents contents_of(NativeGraph captured) override;
  std::pair<detail::OpKind, std::string> describe(NativeNode node) override;
  NativeExecutable instantiate(NativeGraph graph, bool uses_node_priorities) override;
  void destroy(NativeExecutable executable) noexcept override;
  void upload(NativeExecutable executable, NativeStream stream) override;
  void launch(NativeExecutable executable, NativeStream stream) override;
  bool patch(NativeExecutable executable, NativeNode node, const detail::Op& op, bool has_same_attributes) override;
  const char* update(NativeExecutable executable, NativeGraph graph) override;

 private:
  enum class Effect : std::uint8_t { other, creates, allocates };
  /// Held while a call is passed on, so that a fault can wait for the calls before it.
  using Turn = std::shared_lock<std::shared_mutex>;

  /// Counts the call, and throws if it is to fail.
  [[nodiscard]] Turn enter(const char* call, Effect effect = Effect::other);
  void note(const char* call);
  bool is_due(const char* call, Effect effect);
  template <class Handle>
  bool poll(const char* call, Handle handle);
  /// Returns whether that is its first.
  bool note_own_work(NativeStream stream);
  void issued(NativeStream stream, const char* call, detail::HostFunction* function = nullptr);

  std::unique_ptr<Backend> host_;
  GraphBackend* host_graphs_;
  Alive alive_;
  PendingWork pending_;
  std::shared_mutex turns_;

  std::mutex mutex_;
  std::atomic<Failure> failure_ = Failure::once;
  /// 0 while no call is to fail.
  std::size_t failing_ = 0;
  std::size_t calls_ = 0;
  std::string failed_call_;
  std::optional<std::vector<std::string>> noted_;
  std::set<PendingWork::Handle> found_busy_;
  std::atomic<bool> reads_at_the_call_ = false;
  std::set<NativeStream> with_own_work_;
};

}  // namespace braid::test
