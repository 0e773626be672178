#include "hardware/occupancy.hpp"

#include <algorithm>
#include <climits>

#include "hardware/capabilities.hpp"
#include "hardware/limits.hpp"
#include "hardware/sm.hpp"

namespace braid::hardware {
namespace {

constexpr int unlimited = INT_MAX;

int max_registers(const Profile& profile) {
  return nearest_capability(profile.compute_major, profile.compute_minor).registers_per_thread;
}

/// The blocks that an SM would hold if one resource were the only limit.
class Room {
 public:
  Room(const Profile& profile, const KernelResources& kernel)
      : profile_(&profile), kernel_(&kernel), sm_(sm_capacity(profile)) {}

  [[nodiscard]] int by_block_slots() const {
    return kernel_->max_blocks_per_sm > 0 ? std::min(kernel_->max_blocks_per_sm, sm_.block_slots) : sm_.block_slots;
  }

  [[nodiscard]] int by_threads(int threads) const {
    if (kernel_->max_threads > 0 && threads > kernel_->max_threads) return 0;
    return sm_.warps / warps(threads);
  }

  [[nodiscard]] int by_registers(int threads, int registers) const {
    if (registers <= 0) return unlimited;
    if (registers > max_registers(*profile_)) return 0;
    const BlockFootprint block = block_footprint(*profile_, threads, registers, 0);
    if (!registers_allowed(*profile_, block)) return 0;
    return sm_.registers_per_partition / block.registers_per_warp * sm_.register_partitions / block.warps;
  }

  [[nodiscard]] int by_shared_memory(std::size_t bytes) const {
    if (bytes > profile_->max_shared_bytes_per_block) return 0;
    const BlockFootprint block = block_footprint(*profile_, 0, 0, bytes);
    if (block.shared_bytes == 0) return unlimited;
    return static_cast<int>(carved_out_bytes(*profile_, kernel_->carveout_percent, block) / block.shared_bytes);
  }

  [[nodiscard]] int blocks(int threads, int registers, std::size_t shared_bytes) const {
    return std::min(
        {by_block_slots(), by_threads(threads), by_registers(threads, registers), by_shared_memory(shared_bytes)});
  }

  [[nodiscard]] int warps(int threads) const { return (threads + profile_->warp_size - 1) / profile_->warp_size; }

 private:
  const Profile* profile_;
  const KernelResources* kernel_;
  SmCapacity sm_;
};

/// The largest number from `low` to `high` that fits, or else `low`. What is below a fit must fit too.
template <class Number, class Fits>
Number largest(Number low, Number high, const Fits& fits) {
  while (low < high) {
    const Number middle = high - (high - low) / 2;
    if (fits(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

Occupancy::NextBlock next_block(const Room& room, int threads, int registers, std::size_t shared_bytes) {
  const int now = room.blocks(threads, registers, shared_bytes);
  Occupancy::NextBlock next;
  // A smaller block needs fewer registers too, so its size is settled first.
  next.threads = largest(1, threads, [&](int fewer) { return room.by_threads(fewer) > now; });
  next.registers = largest(std::min(registers, 1), registers,
                           [&](int fewer) { return room.by_registers(next.threads, fewer) > now; });
  next.shared_bytes =
      largest(std::size_t{0}, shared_bytes, [&](std::size_t fewer) { return room.by_shared_memory(fewer) > now; });
  next.blocks_per_sm = room.blocks(next.threads, next.registers, next.shared_bytes);
  next.warps_per_sm = next.blocks_per_sm * room.warps(next.threads);
  return next.blocks_per_sm > now ? next : Occupancy::NextBlock{};
}

}  // namespace

int blocks_per_sm(const Profile& profile, const KernelResources& kernel, int threads,
                  std::size_t dynamic_shared_bytes) {
  if (threads < 1 || threads > profile.max_threads_per_block) return 0;
  if (std::max(kernel.static_shared_bytes, dynamic_shared_bytes) > profile.max_shared_bytes_per_block) return 0;
  return Room{profile, kernel}.blocks(threads, kernel.registers, kernel.static_shared_bytes + dynamic_shared_bytes);
}

std::optional<std::string> occupancy_problem(const Profile& profile, const KernelResources& kernel,
                                             const Shape& shape) {
  if (profile.sm_count < 1 || profile.warp_size < 1 || profile.max_threads_per_sm < profile.warp_size) {
    return "the profile has no SMs; take a GPU's, or one from Profile::of_capability";
  }
  if (kernel.registers < 0 || kernel.registers > max_registers(profile)) {
    return std::to_string(kernel.registers) + " registers a thread, but this GPU allows 0 to " +
           std::to_string(max_registers(profile));
  }
  if (kernel.static_shared_bytes > profile.max_shared_bytes_per_block) {
    return std::to_string(kernel.static_shared_bytes) + " bytes of static shared memory, but this GPU allows a block " +
           std::to_string(profile.max_shared_bytes_per_block);
  }
  if (kernel.max_threads < 0 || kernel.max_blocks_per_sm < 0) return "a negative bound on threads or blocks; 0 is none";
  if (kernel.carveout_percent < -1 || kernel.carveout_percent > 100) {
    return "a carveout of " + std::to_string(kernel.carveout_percent) + "%; give 0 to 100, or -1 for none";
  }
  return shape_problem(profile, shape);
}

Occupancy occupancy_of(const Profile& profile, const KernelResources& kernel, const Shape& shape) {
  const Room room{profile, kernel};
  const auto threads = static_cast<int>(volume(shape.block));
  const std::size_t shared_bytes = kernel.static_shared_bytes + shape.shared_bytes;
  const int blocks = room.blocks(threads, kernel.registers, shared_bytes);

  Occupancy result;
  result.blocks_per_sm = blocks;
  result.warps_per_sm = blocks * room.warps(threads);
  result.warp_share = static_cast<double>(result.warps_per_sm) / sm_capacity(profile).warps;
  result.limited_by = {.threads = room.by_threads(threads) == blocks,
                       .block_slots = room.by_block_slots() == blocks,
                       .registers = room.by_registers(threads, kernel.registers) == blocks,
                       .shared_memory = room.by_shared_memory(shared_bytes) == blocks};
  result.next_block = next_block(room, threads, kernel.registers, shared_bytes);

  const std::uint64_t wave = static_cast<std::uint64_t>(blocks) * profile.sm_count;
  const std::uint64_t grid = volume(shape.grid);
  if (wave > 0 && grid > 0) {
    result.waves = (grid - 1) / wave + 1;
    result.last_wave_blocks = (grid - 1) % wave + 1;
    result.last_wave_fill = static_cast<double>(result.last_wave_blocks) / static_cast<double>(wave);
  }
  return result;
}

}  // namespace braid::hardware
