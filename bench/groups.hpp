// The benchmark's groups of cases. Each reports a case as soon as it has it.
#pragma once

#include <braid/device.hpp>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "results.hpp"

namespace braid::bench {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20U;
inline constexpr std::size_t gibibyte = std::size_t{1} << 30U;

struct Context {
  std::function<void(Case)> report;
  std::size_t largest_bytes = 16 * gibibyte;
  /// Those that the group `shortcuts` times; none means all.
  std::vector<std::string> shortcuts;
  /// braid's source tree, for the files that are compiled or run.
  std::string source = ".";
  /// An interpreter that may have PyTorch or HolisticTraceAnalysis.
  std::string python = "python3";
  /// Whether the examples' groups run on the host device, which only checks them.
  bool on_host = false;

  [[nodiscard]] Device device() const { return on_host ? Device::host() : Device::gpu(); }
};

/// Means something only if it comes first in the process.
void first_call(const Context& context);
void pinned_memory(const Context& context);
void pageable_memory(const Context& context);
void sizes(const Context& context);
void copies(const Context& context);
void host_time(const Context& context);
void chain(const Context& context);
void graphs(const Context& context);
void graph_memory(const Context& context);
void porting(const Context& context);
void element_wise(const Context& context);
void divergence(const Context& context);
/// The last case of `divergence`.
void probed_branches(const Context& context);
void shortcuts(const Context& context);
void feed(const Context& context);
void solver(const Context& context);
void server(const Context& context);
void filter_signal_example(const Context& context);
void conjugate_gradients_example(const Context& context);
void tile_filter_example(const Context& context);
void inference_example(const Context& context);
void two_products_example(const Context& context);
void particles_example(const Context& context);
void explicit_graphs_example(const Context& context);
void heat_example(const Context& context);
void spectrogram_example(const Context& context);
void tutorial_example(const Context& context);
void server_graphs(const Context& context);
void unmodified_cuda(const Context& context);
void unmodified_pytorch(const Context& context);
void checked_cuda(const Context& context);
void checked_pytorch(const Context& context);
void model_speed(const Context& context);
void explain_speed(const Context& context);
void compile_time(const Context& context);

}  // namespace braid::bench
