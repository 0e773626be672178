#include "tool/run/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>

#include "base/cpu_quota.hpp"
#include "base/names.hpp"

namespace braid::shim {
namespace {

std::string text_of(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? text : "";
}

bool is_set(const char* variable) {
  const std::string text = text_of(variable);
  return !text.empty() && text != "0";
}

/// Ranks that are each bound to their own CPUs have those to themselves, and otherwise a share of the quota.
unsigned cpus_of_a_rank() {
  long ranks = 1;
  // torchrun, Open MPI, MPICH and Slurm.
  for (const char* variable :
       {"LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"})
    ranks = std::max(ranks, std::strtol(text_of(variable).c_str(), nullptr, 10));
  const long online = sysconf(_SC_NPROCESSORS_ONLN);
  const long of_all = detail::cgroup_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup").value_or(online);
  return static_cast<unsigned>(std::clamp<long>(std::min(of_all, online) / ranks, 1, detail::cpu_quota()));
}

}  // namespace

Settings Settings::from_environment() {
  Settings settings{
      .is_quiet = is_set(quiet_variable), .launches_block = is_set("CUDA_LAUNCH_BLOCKING"), .cpus = cpus_of_a_rank()};
  std::string names = text_of(without_variable);
  std::ranges::replace(names, ',', ' ');
  std::istringstream words{names};
  for (std::string name; words >> name;) {
    const auto* known = std::ranges::find(mechanism_names, name);
    if (known != mechanism_names.end()) {
      settings.is_off.at(known - mechanism_names.begin()) = true;
    } else {
      // Whoever sets it is looking for a fault, and must not be left with the mechanism on.
      settings.is_off.fill(true);
      std::fprintf(stderr, "braid run: %s names %s, which `braid run --help` does not list. All are off\n",
                   without_variable, detail::quote(name).c_str());
    }
  }
  return settings;
}

}  // namespace braid::shim
