#include "faults/failing_backend.hpp"

#include "base/blame.hpp"
#include "device/host/host_backend.hpp"
#include "memory/region.hpp"

namespace braid::test {

using namespace detail;

FailingBackend::FailingBackend() : host_(make_host_backend({})), host_graphs_(&host_->graphs()) {}

void FailingBackend::fail(Failure failure, std::size_t call) {
  const std::scoped_lock lock{mutex_};
  failure_ = failure;
  failing_ = call;
  calls_ = 0;
  failed_call_.clear();
  found_busy_.clear();
}

void FailingBackend::recover() {
  const std::scoped_lock lock{mutex_};
  failing_ = 0;
}

std::string FailingBackend::failed_call() {
  const std::scoped_lock lock{mutex_};
  return failed_call_;
}

std::vector<std::string> FailingBackend::calls_in(const std::function<void()>& work) {
  std::unique_lock lock{mutex_};
  noted_.emplace();
  lock.unlock();
  work();
  lock.lock();
  return std::exchange(noted_, std::nullopt).value_or(std::vector<std::string>{});
}

void FailingBackend::note(const char* call) {
  const std::scoped_lock lock{mutex_};
  if (noted_) noted_->emplace_back(call);
}

bool FailingBackend::is_due(const char* call, Effect effect) {
  const std::scoped_lock lock{mutex_};
  if (failing_ == 0 || (failure_ == Failure::creation && effect == Effect::other) ||
      (failure_ == Failure::no_memory && effect != Effect::allocates))
    return false;
  if (++calls_ == failing_) failed_call_ = call;
  return calls_ == failing_ || (calls_ > failing_ && (failure_ == Failure::no_memory || failure_ == Failure::fault));
}

FailingBackend::Turn FailingBackend::enter(const char* call, Effect effect) {
  Turn turn{turns_};
  note(call);
  if (!is_due(call, effect)) return turn;
  const std::string message = std::string{call} + " was made to fail";
  if (failure_ != Failure::fault) {
    if (effect == Effect::allocates) throw MemoryError{message};
    throw DeviceError{message};
  }
  // A GPU that has faulted runs nothing more. The host device gets there by finishing what it has.
  turn.unlock();
  const std::scoped_lock alone{turns_};
  failure_of([this] { host_->synchronize(); });
  pending_.seen_to_end(pending_.all());
  throw FaultError{message};
}

/// How often busy work is polled depends on timing, so only the first such poll counts as a call.
template <class Handle>
bool FailingBackend::poll(const char* call, Handle handle) {
  const PendingWork::Work work = pending_.before(handle);
  const bool ended = host_->query(handle);
  {
    const std::scoped_lock lock{mutex_};
    if (ended) found_busy_.erase(handle);
    if (!ended && !found_busy_.insert(handle).second) return false;
  }
  const Turn turn = enter(call);
  if (ended) pending_.seen_to_end(work);
  return ended;
}

bool FailingBackend::note_own_work(NativeStream stream) {
  const std::scoped_lock lock{mutex_};
  return with_own_work_.insert(stream).second;
}

void FailingBackend::issued(NativeStream stream, const char* call, HostFunction* function) {
  note_own_work(stream);
  if (!host_graphs_->capture_of(stream)) pending_.add(stream, call, function);
}

// Streams and events

void FailingBackend::synchronize() {
  if (const std::scoped_lock lock{mutex_}; reads_at_the_call_) with_own_work_.clear();
  const Turn turn = enter("synchronize the device");
  const PendingWork::Work work = pending_.all();
  host_->synchronize();
  pending_.seen_to_end(work);
}

NativeStream FailingBackend::create_stream(const StreamOptions& options) {
  const Turn turn = enter("create_stream", Effect::creates);
  ++alive_.streams;
  return host_->create_stream(options);
}

void FailingBackend::destroy(NativeStream stream) noexcept {
  host_->destroy(stream);
  --alive_.streams;
}

int FailingBackend::priority(NativeStream stream) {
  const Turn turn = enter("priority");
  return host_->priority(stream);
}

bool FailingBackend::query(NativeStream stream) {
  const bool has_ended = poll("query a stream", stream);
  if (!has_ended) note_own_work(stream);
  return has_ended;
}

void FailingBackend::synchronize(NativeStream stream) {
  const Turn turn = enter("synchronize a stream");
  const PendingWork::Work work = pending_.before(stream);
  host_->synchronize(stream);
  pending_.seen_to_end(work);
}

NativeEvent FailingBackend::create_event(bool timing) {
  const Turn turn = enter("create_event", Effect::creates);
  ++alive_.events;
  return host_->create_event(timing);
}

void FailingBackend::destroy(NativeEvent event) noexcept {
  host_->destroy(event);
  --alive_.events;
}

void FailingBackend::record(NativeStream stream, NativeEvent event) {
  const Turn turn = enter("record");
  pending_.record(stream, event);
  host_->record(stream, event);
}

void FailingBackend::wait(NativeStream stream, NativeEvent event) {
  const Turn turn = enter("wait");
  host_->wait(stream, event);
  pending_.wait(stream, event);
  note_own_work(stream);
}

bool FailingBackend::query(NativeEvent event) { return poll("query an event", event); }

void FailingBackend::synchronize(NativeEvent event) {
  const Turn turn = enter("synchronize an event");
  const PendingWork::Work work = pending_.before(event);
  host_->synchronize(event);
  pending_.seen_to_end(work);
}

double FailingBackend::elapsed_us(NativeEvent start, NativeEvent end) {
  const Turn turn = enter("elapsed_us");
  return host_->elapsed_us(start, end);
}

// Memory

void* FailingBackend::allocate(Space space, std::size_t bytes) {
  const Turn turn = enter("allocate", Effect::allocates);
  ++alive_.allocations;
  return host_->allocate(space, bytes);
}

void FailingBackend::free(Space space, void* data) noexcept {
  host_->free(space, data);
  --alive_.allocations;
}

void* FailingBackend::allocate_on(NativeStream stream, std::size_t bytes) {
  const Turn turn = enter("allocate_on", Effect::allocates);
  ++alive_.allocations;
  return host_->allocate_on(stream, bytes);
}

void FailingBackend::free_on(NativeStream stream, void* data) noexcept {
  host_->free_on(stream, data);
  --alive_.allocations;
}

void FailingBackend::free_adopted(Space space, void* data) noexcept { host_->free_adopted(space, data); }

void FailingBackend::trim() {
  const Turn turn = enter("trim");
  host_->trim();
}

Location FailingBackend::locate(const void* data, std::size_t bytes) {
  const Turn turn = enter("locate");
  return host_->locate(data, bytes);
}

// Work

void FailingBackend::copy(NativeStream stream, const Region& from, const Region& to) {
  const Turn turn = enter("copy");
  const bool is_read_now = note_own_work(stream) && reads_at_the_call_ && size_bytes(from) == sizeof(std::uint32_t) &&
                           host_->locate(from.data, 1).kind == MemoryKind::pinned;
  is_read_now ? host_->fill(stream, to, from.data, size_bytes(from)) : host_->copy(stream, from, to);
  issued(stream, "copy");
}

void FailingBackend::fill(NativeStream stream, const Region& to, const void* pattern, std::size_t pattern_bytes) {
  const Turn turn = enter("fill");
  host_->fill(stream, to, pattern, pattern_bytes);
  issued(stream, "fill");
}

void FailingBackend::call(NativeStream stream, HostFunction& function) {
  const Turn turn = enter("call");
  issued(stream, "call", &function);
  host_->call(stream, function);
}

const char* FailingBackend::name_of(const Kernel& kernel) {
  const Turn turn = enter("name_of");
  return host_->name_of(kernel);
}

Shape FailingBackend::shape_for(const Kernel& kernel, const Work& work) {
  const Turn turn = enter("shape_for");
  return host_->shape_for(kernel, work);
}

Kernel FailingBackend::prepare(const Launch& launch) {
  const Turn turn = enter("prepare");
  return host_->prepare(launch);
}

void FailingBackend::launch(NativeStream stream, const Launch& launch, const Origin& origin) {
  const Turn turn = enter("launch a kernel");
  host_->launch(stream, launch, origin);
  issued(stream, "kernel");
}

std::vector<ProbeCount> FailingBackend::take_probes(const void* symbol) {
  const Turn turn = enter("take_probes");
  return host_->take_probes(symbol);
}

void FailingBackend::prepare_library_call() {}

void FailingBackend::library_call(NativeStream stream, Invoke invoke, const Arguments& arguments) {
  // It holds no turn, since the callable makes calls of its own.
  static_cast<void>(enter("library_call"));
  as_callable([&] { invoke(arguments.values, stream); });
}

// Graphs

void FailingBackend::begin_capture(NativeStream stream, CaptureMode mode) {
  const Turn turn = enter("begin_capture");
  host_graphs_->begin_capture(stream, mode);
  ++alive_.captures;
}

NativeGraph FailingBackend::end_capture(NativeStream stream) {
  --alive_.captures;
  NativeGraph graph = host_graphs_->end_capture(stream);
  ++alive_.graphs;
  try {
    const Turn turn = enter("end_capture", Effect::creates);
    return graph;
  } catch (...) {
    destroy(graph);
    throw;
  }
}

std::optional<std::uint64_t> FailingBackend::capture_of(NativeStream stream) {
  const Turn turn = enter("capture_of");
  return host_graphs_->capture_of(stream);
}

bool FailingBackend::bars_legacy_stream() {
  const Turn turn = enter("bars_legacy_stream");
  return host_graphs_->bars_legacy_stream();
}

NativeGraph FailingBackend::create() {
  const Turn turn = enter("create a graph", Effect::creates);
  ++alive_.graphs;
  return host_graphs_->create();
}

void FailingBackend::destroy(NativeGraph graph) noexcept {
  host_graphs_->destroy(graph);
  --alive_.graphs;
}

NativeNode FailingBackend::add(NativeGraph graph, const Op& op) {
  const Turn turn = enter("add");
  return host_graphs_->add(graph, op);
}

void FailingBackend::connect(NativeGraph graph, NativeNode from, NativeNode to, bool early) {
  const Turn turn = enter("connect");
  host_graphs_->connect(graph, from, to, early);
}

std::optional<LoopBody> FailingBackend::add_loop(NativeGraph graph, const LoopSpec& loop) {
  const Turn turn = enter("add_loop");
  return host_graphs_->add_loop(graph, loop);
}

std::vector<NativeNode> FailingBackend::nodes(NativeGraph graph) {
  const Turn turn = enter("nodes");
  return host_graphs_->nodes(graph);
}

std::vector<NativeNode> FailingBackend::followers(NativeNode node) {
  const Turn turn = enter("followers");
  return host_graphs_->followers(node);
}

CaptureContents FailingBackend::contents_of(NativeGraph captured) { return {.nodes = nodes(captured).size()}; }

std::pair<OpKind, std::string> FailingBackend::describe(NativeNode node) {
  const Turn turn = enter("describe");
  return host_graphs_->describe(node);
}

NativeExecutable FailingBackend::instantiate(NativeGraph graph, bool uses_node_priorities) {
  const Turn turn = enter("instantiate", Effect::creates);
  ++alive_.executables;
  return host_graphs_->instantiate(graph, uses_node_priorities);
}

void FailingBackend::destroy(NativeExecutable executable) noexcept {
  host_graphs_->destroy(executable);
  --alive_.executables;
}

void FailingBackend::upload(NativeExecutable executable, NativeStream stream) {
  const Turn turn = enter("upload a graph");
  host_graphs_->upload(executable, stream);
}

void FailingBackend::launch(NativeExecutable executable, NativeStream stream) {
  const Turn turn = enter("launch a graph");
  host_graphs_->launch(executable, stream);
  issued(stream, "graph");
}

bool FailingBackend::patch(NativeExecutable executable, NativeNode node, const Op& op, bool has_same_attributes) {
  const Turn turn = enter("patch");
  if (op.kind == OpKind::kernel && !has_same_attributes) note("read a node's attributes");
  return host_graphs_->patch(executable, node, op, has_same_attributes);
}

const char* FailingBackend::update(NativeExecutable executable, NativeGraph graph) {
  const Turn turn = enter("update");
  return host_graphs_->update(executable, graph);
}

}  // namespace braid::test
