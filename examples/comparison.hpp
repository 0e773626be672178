// What the examples need to time themselves beside plain CUDA, and to report.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <braid/flow.hpp>
#include <braid/stream.hpp>
#include <chrono>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <functional>
#include <numeric>
#include <source_location>
#include <stdexcept>
#include <string>
#include <vector>

namespace example {

/// The median time of `run`, which must wait for its own work. Earlier runs, not timed, load the
/// kernels and let a flow see its batches repeat.
template <class Run>
double median_ms(const Run& run) {
  constexpr int warm_ups = 3;
  for (int i = 0; i < warm_ups; ++i) run();
  std::array<double, 5> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    run();
    time = std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - start}.count();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

/// Standard output, unless the file `output` is the same place: then standard error. A character device, such as a
/// terminal or `/dev/null`, can take both.
inline std::FILE* report_beside(const std::string& output) {
  struct stat named{};
  struct stat standard{};
  const bool same = stat(output.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
                    named.st_dev == standard.st_dev && named.st_ino == standard.st_ino;
  return same && !S_ISCHR(named.st_mode) ? stderr : stdout;
}

inline void print_device(braid::Device device, std::FILE* report = stdout) {
  std::fprintf(report, "Device   %s%s\n", device.profile().name.c_str(),
               device.is_gpu() ? "" : " (no GPU: these times are the CPU's)");
}

inline void print_time(const char* version, double ms, const char* how, std::FILE* report = stdout) {
  std::fprintf(report, "%-8s %9.3f ms (%s)\n", version, ms, how);
}

inline void print_stats(const braid::GraphStats& stats, std::FILE* report = stdout) {
  std::fprintf(report,
               "Batches  %" PRIu64 " replayed (%" PRIu64 " patched), %" PRIu64 " built, %" PRIu64 " on streams\n",
               stats.replayed, stats.patched, stats.built, stats.on_streams);
  if (!stats.why_built.empty()) std::fprintf(report, "         built: %s\n", stats.why_built.c_str());
  if (!stats.why_on_streams.empty()) std::fprintf(report, "         on streams: %s\n", stats.why_on_streams.c_str());
}

enum class Written : std::uint8_t { plainly, by_hand, with_braid };

struct Version {
  Written written;
  std::string how;
  /// Waits for its own work.
  std::function<void()> run;
  /// What one launch covers, such as "a tile", if the versions differ in that.
  std::string unit = {};
};

struct Verdict {
  bool right;
  /// Printed under the version's time.
  std::string note = {};
};

struct Trial {
  /// Comes before every run, outside the timing. It restores the inputs and spoils the outputs, so that no version
  /// passes on another's work.
  std::function<void()> reset;
  std::function<Verdict()> judge;
  /// Runs before the one that is judged. Three let a flow see its batches repeat.
  int warm_ups = 3;
  int rounds = 11;
};

/// The host device's times say nothing of a GPU's, so it gets few runs.
inline Trial shortened_on_host(braid::Device device, Trial trial) {
  if (device.is_gpu()) return trial;
  trial.warm_ups = 0;
  trial.rounds = std::min(trial.rounds, 3);
  return trial;
}

/// Sets every byte, and waits. All ones make a NaN of any floating-point type.
template <class... Buffers>
void spoil(braid::Device device, std::uint8_t byte, Buffers&... buffers) {
  const braid::Stream stream = braid::Stream::legacy_default(device);
  (stream.memset(buffers, byte), ...);
  stream.synchronize();
}

/// Times in ascending order.
struct Times {
  std::vector<double> ms = {};

  void add(double time) { ms.insert(std::upper_bound(ms.begin(), ms.end(), time), time); }
  [[nodiscard]] double median() const { return (ms[(ms.size() - 1) / 2] + ms[ms.size() / 2]) / 2; }
};

struct Timing {
  const Version* version;
  std::string note;
  /// Of runs that follow the same version's, as in a loop; and of those that follow another's, and so find the CPU's
  /// caches filled with something else.
  Times warm = {};
  Times cold = {};
};

inline void print_timings(const std::vector<Timing>& timings, std::FILE* report) {
  constexpr std::array labels = {"Plain", "By hand", "braid"};
  const auto title = [](const Version& v) { return v.unit.empty() ? v.how : v.unit + " at a time, " + v.how; };
  for (const Timing& timing : timings) {
    std::fprintf(report, "%-8s %9.3f ms (%.3f to %.3f; cold %.3f) %s\n",
                 labels[static_cast<std::size_t>(timing.version->written)], timing.warm.median(),
                 timing.warm.ms.front(), timing.warm.ms.back(), timing.cold.median(), title(*timing.version).c_str());
    if (!timing.note.empty()) std::fprintf(report, "         %s\n", timing.note.c_str());
  }
  for (const Timing& ours : timings) {
    if (ours.version->written != Written::with_braid) continue;
    std::string ratios;
    const auto add_ratio = [&](Written written, const std::string& unit, const std::string& name) {
      double warm = 0;
      double cold = 0;
      for (const Timing& other : timings) {
        if (other.version->written != written || (!unit.empty() && other.version->unit != unit)) continue;
        warm = std::max(warm, ours.warm.median() / other.warm.median());
        cold = std::max(cold, ours.cold.median() / other.cold.median());
      }
      if (warm == 0) return;
      std::array<char, 64> ratio{};
      std::snprintf(ratio.data(), ratio.size(), "%.3f (cold %.3f)", warm, cold);
      ratios += (ratios.empty() ? "" : "; ") + ("braid / " + name + " = ") + ratio.data();
    };
    const std::string& unit = ours.version->unit;
    add_ratio(Written::plainly, "", "plain");
    add_ratio(Written::by_hand, "", "best by hand");
    if (!unit.empty()) add_ratio(Written::by_hand, unit, "best by hand " + unit + " at a time");
    if (ratios.empty()) continue;
    std::fprintf(report, "Ratio    %s%s\n", unit.empty() ? "" : (unit + " at a time: ").c_str(), ratios.c_str());
  }
}

/// Warms each version up and judges its result, then times them in turn, twice each, so that a drift in the machine's
/// speed falls on all alike. Prints their times and braid's ratios. Returns false, having timed nothing, if a result is
/// wrong.
inline bool compare_versions(const std::vector<Version>& versions, const Trial& trial, std::FILE* report = stdout) {
  const auto time_ms = [&](const Version& version) {
    trial.reset();
    const auto start = std::chrono::steady_clock::now();
    version.run();
    return std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - start}.count();
  };
  std::vector<Timing> timings;
  for (const Version& version : versions) {
    for (int i = 0; i <= trial.warm_ups; ++i) time_ms(version);
    const Verdict verdict = trial.judge();
    if (!verdict.right) {
      std::fprintf(stderr, "wrong result from \"%s\" %s\n", version.how.c_str(), verdict.note.c_str());
      return false;
    }
    timings.push_back({&version, verdict.note});
  }

  // A slow version sits out the later rounds.
  constexpr int fewest_rounds = 3;
  constexpr double enough_ms = 500;
  for (int round = 0; round < trial.rounds; ++round) {
    for (Timing& timing : timings) {
      const std::vector<double>& so_far = timing.warm.ms;
      if (round >= fewest_rounds && std::accumulate(so_far.begin(), so_far.end(), 0.0) > enough_ms) continue;
      timing.cold.add(time_ms(*timing.version));
      timing.warm.add(time_ms(*timing.version));
    }
  }
  print_timings(timings, report);
  return true;
}

/// Runs `compare` and gives `main`'s status: 0 if it says that the results agree, 1 if not, and 2 if it throws.
template <class Compare>
int exit_status(const char* program, const Compare& compare, std::FILE* report = stdout) {
  try {
    if (compare()) {
      std::fputs("Results  agree with the reference\n", report);
      return 0;
    }
    std::fprintf(stderr, "%s: the results DIFFER from the reference\n", program);
    return 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", program, error.what());
    return 2;
  }
}

/// The same for a program that takes no arguments.
template <class Compare>
int exit_status(const char* program, int argc, const Compare& compare) {
  if (argc <= 1) return exit_status(program, compare);
  std::fprintf(stderr, "usage: %s (it takes no arguments)\n", program);
  return 2;
}

#ifdef __CUDACC__
// The plain versions let braid's owners hold their memory and streams, and issue all work through CUDA.

inline void check(cudaError_t status, std::source_location where = std::source_location::current()) {
  if (status == cudaSuccess) return;
  throw std::runtime_error{std::string{where.file_name()} + ":" + std::to_string(where.line()) + ": " +
                           cudaGetErrorString(status)};
}

template <class F, class... Args>
__global__ void each_kernel(std::size_t count, F functor, Args... args) {
  const std::size_t i = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (i < count) functor(i, args...);
}

/// An ordinary launch of `functor(i, args...)` for each `i` below `count`, which is not 0.
template <class F, class... Args>
void launch_each(cudaStream_t stream, std::size_t count, F functor, Args... args) {
  constexpr unsigned block = 256;
  const auto grid = static_cast<unsigned>((count + block - 1) / block);
  each_kernel<<<grid, block, 0, stream>>>(count, functor, args...);
  check(cudaGetLastError());
}
#endif

}  // namespace example
