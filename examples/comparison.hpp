// What the examples need to time themselves beside plain CUDA, and to report.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <braid/flow.hpp>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <exception>
#include <source_location>
#include <stdexcept>
#include <string>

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
