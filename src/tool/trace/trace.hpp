// What a recording holds, whichever tool made it.
#pragma once

#include <braid/profile.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "order/ordering.hpp"

namespace braid::trace {

/// Into one of a trace's tables.
using Index = std::uint32_t;
inline constexpr Index none = UINT32_MAX;

/// Nanoseconds since `Trace::origin_ns`.
using Time = std::int64_t;
inline double to_us(Time time) { return static_cast<double>(time) / 1000; }

enum class Source : std::uint8_t { braid, pytorch, nsight, jax };

struct Process {
  /// Into `Trace::files`.
  Index file = 0;
  std::int64_t id = 0;
  std::optional<int> rank = std::nullopt;
  /// The value of `CUDA_DEVICE_MAX_CONNECTIONS` in force, where the file has it.
  std::optional<int> hardware_queues = std::nullopt;
  /// Nanoseconds that the recorder added to each launch, where the file has it.
  std::optional<Time> recorder_cost = std::nullopt;
  bool under_braid_run = false;
};

struct Thread {
  Index process = 0;
  std::int64_t id = 0;
};

/// One GPU as one process used it.
struct Device {
  Index process = 0;
  int number = 0;
  /// As far as the file has it: what it lacks is 0 or empty.
  Profile profile = {};
};

struct Stream {
  Index device = 0;
  std::int64_t id = 0;
  /// Only where the file has the flags.
  std::optional<order::StreamKind> kind = std::nullopt;
  int priority = 0;
};

/// `graph` is a launch of a whole graph, where the file does not have its nodes.
enum class WorkKind : std::uint8_t { kernel, copy, memset, graph };
enum class Route : std::uint8_t { unknown, upload, download, in_device, between_devices, in_host, migration };
/// Of a copy's side on the host.
enum class HostMemory : std::uint8_t { unknown, pinned, pageable };

/// A kernel, a copy or a memset that ran on a GPU. What the file lacks is 0.
struct Work {
  Time start = 0;
  Time end = 0;
  std::uint64_t bytes = 0;
  std::uint64_t blocks = 0;
  /// In full.
  Index name = 0;
  Index stream = 0;
  /// The call that launched it, if that was recorded. A graph's nodes share theirs.
  Index call = none;
  /// Static and dynamic together.
  std::uint32_t shared_bytes = 0;
  std::uint16_t threads = 0;
  std::uint16_t registers = 0;
  WorkKind kind = WorkKind::kernel;
  Route route = Route::unknown;
  HostMemory host_memory = HostMemory::unknown;
};

/// By the call's name, in CUDA's runtime or driver or in HIP.
enum class CallKind : std::uint8_t {
  other,
  launch,
  async_copy,
  /// One that may wait, as `cudaMemcpy` does.
  plain_copy,
  memset,
  graph_launch,
  graph_instantiate,
  /// A host function or a callback, put in a stream.
  host_function,
  record,
  wait,
  stream_sync,
  event_sync,
  device_sync,
  /// Of an event or a stream; it does not wait.
  query,
  /// Of device or pinned memory, and not in stream order. Pinning counts as allocating.
  allocate,
  free,
  /// In stream order, from a pool.
  pool_allocate,
};

/// A call that another encloses on its thread, as a driver call in the runtime's, is not listed.
struct Call {
  Time start = 0;
  Time end = 0;
  /// Without a version's suffix.
  Index name = 0;
  Index thread = 0;
  /// Of a record, a wait, a stream's sync or a graph's launch, where the file has it.
  Index stream = none;
  /// For a wait or an event's sync: the record that it follows, where the file has it.
  Index record = none;
  /// The innermost around it on its thread.
  Index range = none;
  /// The user's line that made it, named as a Python frame is: `solver.cu(41): iterate`. Only some launches have one.
  Index site = none;
  CallKind kind = CallKind::other;
};

enum class RangeKind : std::uint8_t {
  /// NVTX, or `record_function`.
  user,
  /// The profiler's step, `ProfilerStep#7`.
  step,
  /// PyTorch's, such as `aten::addmm`.
  op,
  /// A Python frame, `train.py(41): forward`.
  python,
};

struct Range {
  Time start = 0;
  Time end = 0;
  Index name = 0;
  Index thread = 0;
  /// The innermost around it on its thread.
  Index parent = none;
  RangeKind kind = RangeKind::user;
};

/// Host time that the file itself marks as not the program's steady work.
struct Overhead {
  enum class Kind : std::uint8_t { profiler, loading };

  Time start = 0;
  Time end = 0;
  Index name = 0;
  Index process = 0;
  Kind kind = Kind::profiler;
};

struct File {
  [[nodiscard]] bool is_whole() const { return !cut_short && dropped == 0; }

  std::string path;
  Source source = Source::pytorch;
  /// Records that the recorder lost, and whether the program ended before its recording did.
  std::uint64_t dropped = 0;
  bool cut_short = false;
  /// Records that were malformed or impossible, and so were mended or left out.
  std::uint64_t damaged = 0;
  /// Paths that were given later and hold the same records, which count once.
  std::vector<std::string> repeats = {};
};

/// Work, calls, ranges and overheads are each in order of start, an enclosing range before those in it.
/// No time is negative and nothing ends before it starts.
struct Trace {
  std::vector<File> files = {};
  /// On the files' own clock.
  std::int64_t origin_ns = 0;
  /// As they stand in the file, and so not yet safe to print.
  std::vector<std::string> names = {};
  std::vector<Process> processes = {};
  std::vector<Thread> threads = {};
  std::vector<Device> devices = {};
  std::vector<Stream> streams = {};
  std::vector<Work> work = {};
  std::vector<Call> calls = {};
  std::vector<Range> ranges = {};
  std::vector<Overhead> overheads = {};
};

}  // namespace braid::trace
