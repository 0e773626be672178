#include "tool/explain/gpus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "hardware/capabilities.hpp"
#include "hardware/limits.hpp"
#include "tool/explain/records.hpp"
#include "tool/scenario/limits.hpp"
#include "tool/scenario/profiles.hpp"

namespace braid::explain {
namespace {

using hardware::Gpu;

/// Below this a copy's time says more of its set-up than of PCIe's rate.
constexpr std::uint64_t min_rate_sample_bytes = std::uint64_t{1} << 20;

/// In lower case, with a space before and after each word.
std::string words_of(std::string_view name) {
  std::string words = " ";
  for (const unsigned char c : name) words += std::isalnum(c) != 0 ? static_cast<char>(std::tolower(c)) : ' ';
  return words + " ";
}

class BuiltIns {
 public:
  BuiltIns() {
    for (const std::string_view name : scenario::built_in_gpus()) gpus_.push_back(scenario::gpu_named(name));
  }

  /// By whole words, so that a T400 is no T4.
  [[nodiscard]] const Gpu* named(std::string_view name) const {
    const std::string words = words_of(name);
    const auto found = std::ranges::find_if(
        gpus_, [&](const Gpu& gpu) { return words.find(words_of(gpu.profile.name)) != words.npos; });
    return found == gpus_.end() ? nullptr : &*found;
  }

  /// Only among those that schedule as the GPU does: all since Kepler have a grid management unit.
  [[nodiscard]] const Gpu& nearest(const Profile& profile, std::string_view by_default) const {
    if (profile.compute_major < 1 || profile.warp_size == 64) return *named(by_default);
    return *std::ranges::min_element(gpus_, {}, [&](const Gpu& gpu) {
      const double apart = ((static_cast<double>(gpu.profile.compute_major) - profile.compute_major) * 10) +
                           gpu.profile.compute_minor - profile.compute_minor;
      return std::pair{gpu.profile.compute_major < 7 && profile.compute_major >= 5, std::abs(apart)};
    });
  }

 private:
  std::vector<Gpu> gpus_;
};

/// Takes the file's figure if a GPU could have it; the bounds are those of a profile's file.
template <class Number>
bool take(Number& into, Number recorded, std::type_identity_t<Number> min, std::type_identity_t<Number> max) {
  if (recorded < min || recorded > max) return false;
  into = recorded;
  return true;
}

void take_limits(Profile& profile, const Profile& recorded) {
  if (recorded.warp_size == 64) {
    profile.warp_size = recorded.warp_size;
  } else if (recorded.compute_major >= 2) {
    const Profile base = profile;
    profile = hardware::profile_of(hardware::nearest_capability(recorded.compute_major, recorded.compute_minor),
                                   base.sm_count);
    profile.name = base.name;
    profile.memory_bytes = base.memory_bytes;
    profile.copy_engines = base.copy_engines;
    profile.compute_major = recorded.compute_major;
    profile.compute_minor = recorded.compute_minor;
  }
  if (recorded.memory_bytes > 0) profile.memory_bytes = recorded.memory_bytes;
  take(profile.max_threads_per_sm, recorded.max_threads_per_sm, 1024, 8192);
  take(profile.max_blocks_per_sm, recorded.max_blocks_per_sm, 1, 255);
  take(profile.registers_per_sm, recorded.registers_per_sm, 1 << 15, 1 << 24);
  take(profile.shared_bytes_per_sm, recorded.shared_bytes_per_sm, 1 << 14, 1 << 26);
  take(profile.max_threads_per_block, recorded.max_threads_per_block, 1024, profile.max_threads_per_sm);
  // Files may give a block's limit without opting in, which their own kernels then exceed.
  take(profile.max_shared_bytes_per_block, recorded.max_shared_bytes_per_block, profile.max_shared_bytes_per_block,
       profile.shared_bytes_per_sm);
  profile.max_shared_bytes_per_block = std::min(profile.max_shared_bytes_per_block, profile.shared_bytes_per_sm);
}

/// The rates of one device's large copies, in GB/s.
struct Rates {
  std::vector<double> pinned_up;
  std::vector<double> pinned_down;
  std::vector<double> pageable_up;
  std::vector<double> pageable_down;
  bool has_pageable_copies = false;
};

std::vector<Rates> rates_of(const trace::Trace& trace) {
  std::vector<Rates> devices(trace.devices.size());
  for (const trace::Work& work : trace.work) {
    const bool up = work.route == trace::Route::upload;
    if ((!up && work.route != trace::Route::download) || work.host_memory == trace::HostMemory::unknown) continue;
    if (work.bytes < min_rate_sample_bytes || work.end == work.start) continue;
    Rates& rates = devices[trace.streams[work.stream].device];
    const bool pinned = work.host_memory == trace::HostMemory::pinned;
    rates.has_pageable_copies |= !pinned;
    const double gbps = static_cast<double>(work.bytes) / static_cast<double>(work.end - work.start);
    (pinned ? (up ? rates.pinned_up : rates.pinned_down) : (up ? rates.pageable_up : rates.pageable_down))
        .push_back(std::clamp(gbps, scenario::min_gbps, scenario::max_gbps));
  }
  return devices;
}

void take_link(AssumedGpu& assumed, Rates& rates, const std::string& base_name) {
  hardware::Link& link = assumed.gpu.link;
  const double duplex_share = link.both_gbps / std::min(link.h2d_gbps, link.d2h_gbps);
  // Copies that ran against each other were slower than PCIe allows, so the faster ones tell.
  constexpr double unhindered = 0.75;
  const double up = quantile(rates.pinned_up, unhindered, 0);
  const double down = quantile(rates.pinned_down, unhindered, 0);
  link.pageable_h2d_gbps = quantile(rates.pageable_up, 0.5, link.pageable_h2d_gbps);
  link.pageable_d2h_gbps = quantile(rates.pageable_down, 0.5, link.pageable_d2h_gbps);
  if (up > 0 || down > 0) {
    link.h2d_gbps = up > 0 ? up : down;
    link.d2h_gbps = down > 0 ? down : up;
  }
  if (up == 0 && !rates.pageable_up.empty()) link.h2d_gbps = std::max(link.h2d_gbps, link.pageable_h2d_gbps);
  if (down == 0 && !rates.pageable_down.empty()) link.d2h_gbps = std::max(link.d2h_gbps, link.pageable_d2h_gbps);
  link.both_gbps = duplex_share * std::min(link.h2d_gbps, link.d2h_gbps);
  if (up == 0 && down == 0 && rates.has_pageable_copies) {
    assumed.assumptions.push_back(
        fmt::format("No large pinned copy shows the PCIe bandwidth; {:.3g} GB/s is assumed, from the {}'s profile.",
                    link.h2d_gbps, base_name));
  }
}

/// For a file that does not describe its GPU: libraries name their kernels for Hopper and later.
std::string_view likely_gpu(const trace::Trace& trace) {
  const bool hopper = std::ranges::any_of(trace.names, [](std::string_view name) {
    return name.starts_with("sm90_") || name.starts_with("sm100_") || name.starts_with("nvjet_");
  });
  return hopper ? "H100" : "A100";
}

AssumedGpu gpu_of(const Profile& recorded, const trace::Process& process, Rates& rates, std::string_view by_default) {
  static const BuiltIns built_ins;
  const Gpu* known = built_ins.named(recorded.name);
  const Gpu& base = known != nullptr ? *known : built_ins.nearest(recorded, by_default);
  AssumedGpu assumed{base};
  Profile& profile = assumed.gpu.profile;
  take_limits(profile, recorded);
  profile.name = recorded.name.empty() ? "unknown GPU" : recorded.name;
  profile.hardware_queues = hardware::hardware_queues(nullptr);
  take(profile.hardware_queues, process.hardware_queues.value_or(0), 1, scenario::max_queues);
  const bool has_sms = take(profile.sm_count, recorded.sm_count, 1, 4096);
  const bool has_engines = take(profile.copy_engines, recorded.copy_engines, 1, 64);

  if (known == nullptr) {
    assumed.gpu.measured = false;
    assumed.sm_count_known = has_sms;
    const auto assume = [&](std::string text) { assumed.assumptions.push_back(std::move(text)); };
    if (recorded.name.empty() && !has_sms) {
      assume(fmt::format("The file does not describe the GPU; it is modelled as the {}.", base.profile.name));
    } else {
      assume(fmt::format("There is no built-in profile of the {}; its launch times and delays are the {}'s.",
                         profile.name, base.profile.name));
      if (!has_sms) assume(fmt::format("The file has no SM count; {} are assumed.", profile.sm_count));
      if (!has_engines) assume(fmt::format("The file has no copy-engine count; {} are assumed.", profile.copy_engines));
    }
    if (recorded.warp_size == 64)
      assume("Streams, queues and blocks are taken to follow CUDA's rules on this AMD GPU.");
  }
  take_link(assumed, rates, base.profile.name);
  return assumed;
}

}  // namespace

std::vector<AssumedGpu> gpus_of(const trace::Trace& trace) {
  const std::string_view by_default = likely_gpu(trace);
  std::vector<Rates> rates = rates_of(trace);
  std::vector<AssumedGpu> gpus;
  gpus.reserve(trace.devices.size());
  for (const trace::Device& device : trace.devices) {
    gpus.push_back(gpu_of(device.profile, trace.processes[device.process], rates[gpus.size()], by_default));
  }
  return gpus;
}

}  // namespace braid::explain
