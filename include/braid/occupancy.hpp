// How many blocks of a kernel an SM holds at once, and what stands in the way of one more.
#pragma once

#include <braid/profile.hpp>
#include <braid/shape.hpp>
#include <cstddef>
#include <cstdint>

namespace braid {

class Device;

/// What the compiler gave a kernel, as `nvcc --resource-usage` prints it.
struct KernelResources {
  /// For each thread.
  int registers = 0;
  std::size_t static_shared_bytes = 0;
  /// The largest block that its launch bounds allow; 0 for no bound.
  int max_threads = 0;
  /// The most blocks of it that an SM takes, where named barriers use up the block slots; 0 for no cap.
  int max_blocks_per_sm = 0;
  /// Its preferred shared-memory carveout, 0 to 100; -1 for none. Ignored before compute capability 7.0.
  int carveout_percent = -1;
};

struct Occupancy {
  /// Each resource that alone would keep one more block off an SM.
  struct Limits {
    bool threads = false;
    bool block_slots = false;
    bool registers = false;
    bool shared_memory = false;

    friend constexpr bool operator==(const Limits&, const Limits&) = default;
  };

  /// The nearest launch of which an SM holds more blocks. What need not change keeps its value, and
  /// the block shrinks only if threads are a limit. All is 0 if no change gains a block.
  struct NextBlock {
    int blocks_per_sm = 0;
    int warps_per_sm = 0;
    int threads = 0;
    int registers = 0;
    /// Static and dynamic together.
    std::size_t shared_bytes = 0;

    explicit constexpr operator bool() const noexcept { return blocks_per_sm > 0; }
  };

  /// 0 if the block fits no SM.
  int blocks_per_sm = 0;
  int warps_per_sm = 0;
  /// `warps_per_sm` over the most that an SM holds, 0 to 1.
  double warp_share = 0;
  Limits limited_by;
  NextBlock next_block;

  /// How often the grid fills the GPU, rounded up; 0 if it is empty or the block fits no SM.
  std::uint64_t waves = 0;
  std::uint64_t last_wave_blocks = 0;
  /// `last_wave_blocks` over the blocks of a full wave, 0 to 1.
  double last_wave_fill = 0;
};

/// The occupancy of a kernel that has the GPU to itself; no GPU is needed. Dynamic shared memory
/// past 48 KiB counts as opted in, and clusters are not taken into account. Throws `UsageError` for
/// a profile without SMs, and for resources or a shape that no kernel could have on it.
Occupancy occupancy(const Profile& profile, const KernelResources& resources, const Shape& shape);

namespace detail {
KernelResources resources_on(const Device& device, const void* kernel);
Occupancy occupancy_on(const Device& device, const void* kernel, const Shape& shape);
}  // namespace detail

/// Asks CUDA about a `__global__` kernel, which loads it. Any thread may call it, also during a
/// capture. Throws `UsageError` on the host device, and if the kernel was not compiled for this GPU.
template <class... Params>
KernelResources kernel_resources(const Device& device, void (*kernel)(Params...)) {
  return detail::resources_on(device, reinterpret_cast<const void*>(kernel));
}

/// `occupancy(device.profile(), kernel_resources(device, kernel), shape)`.
template <class... Params>
Occupancy occupancy(const Device& device, void (*kernel)(Params...), const Shape& shape) {
  return detail::occupancy_on(device, reinterpret_cast<const void*>(kernel), shape);
}

}  // namespace braid
