// What a profile allows.
#pragma once

#include <braid/profile.hpp>
#include <cstdint>
#include <optional>
#include <string>

namespace braid::hardware {

inline std::uint64_t volume(const Dim& dim) { return std::uint64_t{dim.x} * dim.y * dim.z; }
inline bool is_empty(const Dim& dim) { return dim.x == 0 || dim.y == 0 || dim.z == 0; }

/// Why no kernel can be launched with this shape, if that is so.
std::optional<std::string> shape_problem(const Profile& profile, const Shape& shape);

/// The number of work queues for a value of `CUDA_DEVICE_MAX_CONNECTIONS`, which may be null.
int hardware_queues(const char* setting);

/// The shortest time in which a device can do three stages that take these times alone.
double overlapped_time(const Profile& profile, double upload, double compute, double download);

}  // namespace braid::hardware
