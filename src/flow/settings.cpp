#include "flow/settings.hpp"

#include <algorithm>
#include <braid/error.hpp>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <string>
#include <string_view>

#include "base/cpu_quota.hpp"
#include "base/names.hpp"

namespace braid::detail {
namespace {

constexpr int max_copy_streams = 8;
/// Beyond any GPU's range, and clear of overflow.
constexpr int greatest_priority_allowed = -1000;
constexpr int max_batches_in_flight = FlowOptions{}.max_in_flight;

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
  const std::size_t copy_lanes = in_range("copy_streams", options.copy_streams, 0, max_copy_streams);
  const std::size_t streams = in_range("streams", options.streams, 0, policy::max_streams);
  FlowSettings settings{options.mode,
                        options.seed,
                        {streams != 0 ? streams : policy::usual_streams, copy_lanes, copy_lanes,
                         std::clamp(cpu_quota(), policy::min_host_lanes, policy::max_host_lanes), policy::staged_lanes,
                         policy::staged_lanes},
                        options.follow_default_stream,
                        std::clamp(options.priority, greatest_priority_allowed, 0),
                        in_range("max_in_flight", options.max_in_flight, 1, max_batches_in_flight)};
  settings.follow_thread_stream = options.follow_default_stream;
  settings.chooses_streams = streams == 0;
  if (braid_mode != nullptr && overlaps_steps(options.mode)) {
    FlowSettings asked = settings;
    apply_environment(asked, braid_mode);
    if (options.mode == Mode::automatic || !overlaps_steps(asked.mode)) settings = asked;
  }
  settings.graphs_for_batches = settings.graphs_for_loops =
      settings.mode == Mode::automatic || settings.mode == Mode::graphs;
  return settings;
}

FlowSettings settings_for(const Device& device, const FlowOptions& options) {
  FlowSettings settings = resolve_settings(options, std::getenv("BRAID_MODE"));
  settings.step_listener = step_listener();
  // The driver does not say which step a graph's node is.
  if (settings.step_listener != nullptr) settings.graphs_for_batches = settings.graphs_for_loops = false;
  if (!device.is_gpu()) return settings;
  const Profile& profile = device.profile();
  settings.resident_threads = static_cast<std::size_t>(profile.sm_count) * profile.max_threads_per_sm;
  settings.hardware_queues = profile.hardware_queues;
  settings.policy.clock = &real_clock();
  return settings;
}

}  // namespace braid::detail
