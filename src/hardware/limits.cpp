#include "hardware/limits.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace braid::hardware {
namespace {

std::array<std::uint32_t, 3> axes(const Dim& dim) { return {dim.x, dim.y, dim.z}; }

std::string beyond(const std::string& wanted, std::uint64_t allowed) {
  return wanted + ", but this GPU allows " + std::to_string(allowed);
}

std::optional<std::string> extent_problem(const Dim& dim, const Dim& limit, const char* unit) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint32_t extent = axes(dim)[axis];
    if (extent <= axes(limit)[axis]) continue;
    const std::string count = extent == Dim::out_of_range ? "a negative or huge number of" : std::to_string(extent);
    return beyond(count + " " + unit + " along " + "xyz"[axis], axes(limit)[axis]);
  }
  return std::nullopt;
}

std::optional<std::string> cluster_problem(const Profile& profile, const Shape& shape) {
  if (shape.cluster == Dim{}) return std::nullopt;
  if (!profile.cluster_launch) return "clusters need compute capability 9.0 or later; launch without one";
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint32_t cluster = axes(shape.cluster)[axis];
    const std::uint32_t grid = axes(shape.grid)[axis];
    if (cluster == 0 || grid % cluster != 0) {
      return "a grid of " + std::to_string(grid) + " blocks along " + "xyz"[axis] +
             " is no whole number of clusters of " + std::to_string(cluster);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> shape_problem(const Profile& profile, const Shape& shape) {
  if (is_empty(shape.block)) return "a block needs at least one thread";
  const auto max_threads = static_cast<std::uint32_t>(profile.max_threads_per_block);
  const bool countable = std::max({shape.block.x, shape.block.y, shape.block.z}) <= UINT16_MAX;
  if (countable && volume(shape.block) > max_threads) {
    return beyond(std::to_string(volume(shape.block)) + " threads a block", max_threads);
  }
  if (auto problem = extent_problem(shape.block, profile.max_block, "threads a block")) return problem;
  if (auto problem = extent_problem(shape.grid, profile.max_grid, "blocks")) return problem;
  if (shape.shared_bytes > profile.max_shared_bytes_per_block) {
    return beyond(std::to_string(shape.shared_bytes) + " bytes of shared memory a block",
                  profile.max_shared_bytes_per_block);
  }
  if (shape.cooperative && !profile.cooperative_launch) return "this GPU has no cooperative launch";
  return cluster_problem(profile, shape);
}

int hardware_queues(const char* setting) {
  constexpr long by_default = 8;
  constexpr long most = 32;
  const long asked = setting == nullptr ? 0 : std::strtol(setting, nullptr, 10);
  return static_cast<int>(asked < 1 ? by_default : std::min(asked, most));
}

double overlapped_time(const Profile& profile, double upload, double compute, double download) {
  if (profile.copy_engines == 0) return upload + compute + download;
  if (profile.copy_engines == 1) return std::max(upload + download, compute);
  return std::max({upload, compute, download});
}

}  // namespace braid::hardware
