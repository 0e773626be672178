#include "flow/settings.hpp"

#include <algorithm>
#include <braid/error.hpp>
#include <cctype>
#include <charconv>
#include <string>
#include <string_view>

#include "device/cpu_quota.hpp"
#include "device/names.hpp"

namespace braid::detail {
namespace {

constexpr int most_streams = 32;
constexpr int most_copy_streams = 8;
/// Host steps often block, so even a small machine runs a few at once.
constexpr unsigned fewest_host_lanes = 8;
constexpr unsigned most_host_lanes = 32;
/// Enough staged copies under way to keep every staging thread fed.
constexpr std::size_t staged_lanes = 8;

/// Between kernels of one stream, a short copy by a kernel saves the hand-over to a copy engine and back.
constexpr std::size_t most_bytes_by_kernel_in_line = std::size_t{128} << 10U;
/// Copy engines ignore priorities, and their queues stall at any stream's copy that waits for a kernel.
constexpr std::size_t most_bytes_by_kernel_with_priority = std::size_t{1} << 20U;

std::size_t in_range(const char* option, int value, int least, int most) {
  if (value < least || value > most) {
    throw UsageError{std::string{"FlowOptions::"} + option + " is " + std::to_string(value) + ", but must be " +
                     std::to_string(least) + " to " + std::to_string(most)};
  }
  return static_cast<std::size_t>(value);
}

void apply_environment(FlowSettings& settings, const char* value) {
  std::string text;
  for (const char c : std::string_view{value}) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isspace(byte) == 0) text += static_cast<char>(std::tolower(byte));
  }
  if (text.empty() || text == "automatic") return;

  constexpr std::string_view seeded = "shuffled:";
  const auto read_seed = [&] {
    const char* end = text.data() + text.size();
    const std::from_chars_result read = std::from_chars(text.data() + seeded.size(), end, settings.seed);
    return read.ec == std::errc{} && read.ptr == end;
  };
  if (text == "streams") {
    settings.mode = Mode::streams;
  } else if (text == "graphs") {
    settings.mode = Mode::graphs;
  } else if (text == "serial") {
    settings.mode = Mode::serial;
  } else if (text == "shuffled" || (text.starts_with(seeded) && read_seed())) {
    settings.mode = Mode::shuffled;
  } else {
    throw UsageError{"BRAID_MODE is " + quote(value) +
                     "; use automatic, streams, graphs, serial, shuffled or shuffled:SEED"};
  }
}

}  // namespace

FlowSettings resolve_settings(const FlowOptions& options, const char* braid_mode) {
  const std::size_t copy_lanes = in_range("copy_streams", options.copy_streams, 0, most_copy_streams);
  FlowSettings settings{options.mode,
                        options.seed,
                        {in_range("streams", options.streams, 1, most_streams), copy_lanes, copy_lanes,
                         std::clamp(cpu_quota(), fewest_host_lanes, most_host_lanes), staged_lanes, staged_lanes},
                        options.follow_default_stream,
                        std::min(options.priority, 0),
                        in_range("max_in_flight", options.max_in_flight, 1, most_batches_in_flight)};
  if (options.copy_streams == 0) settings.most_bytes_by_kernel = most_bytes_by_kernel_in_line;
  if (options.priority < 0) settings.most_bytes_by_kernel = most_bytes_by_kernel_with_priority;
  if (braid_mode != nullptr && overlaps_steps(options.mode)) {
    FlowSettings asked = settings;
    apply_environment(asked, braid_mode);
    if (options.mode == Mode::automatic || !overlaps_steps(asked.mode)) settings = asked;
  }
  settings.graphs_for_batches = settings.graphs_for_loops =
      settings.mode == Mode::automatic || settings.mode == Mode::graphs;
  return settings;
}

}  // namespace braid::detail
