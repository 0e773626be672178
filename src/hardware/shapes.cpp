#include "hardware/shapes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "hardware/occupancy.hpp"

namespace braid::hardware {
namespace {

using detail::Extent;
using detail::Spread;
using detail::warp_lanes;
using detail::Work;

/// Threads stride over several items to spare the cost of starting blocks, but only while the grid
/// keeps so many waves that uneven items still even out. On an H100, 4 items make a copy 7% faster and
/// a stencil 19%; 16 are slower again.
constexpr std::size_t max_items_in_a_stride = 4;
constexpr std::size_t min_waves_with_strides = 4;

/// In a smaller tile, the part-filled warp that ends each key costs more than the added blocks gain.
constexpr std::size_t min_tile_items = 1024;

/// Wider rows gain no bandwidth, and a stencil finds fewer of its neighbours in its own block.
constexpr std::size_t widest_block_row = 128;

/// An SM has four warp schedulers, so a smaller block seldom runs quicker.
constexpr std::size_t block_for_all_schedulers = std::size_t{4} * warp_lanes;
/// Programmatic dependent launch costs about 1.3 ns a block on an H100. Up to so many blocks that does not show; and
/// 262,144 light items take 1.1 µs in blocks of this size, 1.5 in blocks of 256 and 2.7 in blocks of 128.
constexpr std::size_t max_blocks_for_free = 32;
constexpr std::size_t largest_early_block = 512;
/// Such a kernel has little to do at once in a thread, so a scheduler has time for a second warp. Conjugate gradients
/// on 9,216 items take 2% less in blocks of 256 than of 128.
constexpr int registers_of_a_light_kernel = 32;

/// In order of preference. Less than a warp is only for launch bounds that demand it.
constexpr std::array<std::size_t, 11> usual_blocks{256, 128, 512, 64, 1024, 32, 16, 8, 4, 2, 1};
/// On an H200, a copy in blocks of 256 is 2% slower than in blocks of 128.
constexpr std::array<std::size_t, 4> wide_blocks{128, 256, 64, 32};
/// A larger tile has fewer part-filled warps, but an SM needs other blocks to run while one sorts.
constexpr std::size_t largest_tile_block = 640;
constexpr std::array<std::size_t, 3> smaller_tile_blocks{512, 384, 256};

std::size_t parts(std::size_t items, std::size_t part) { return (items + part - 1) / part; }

class Chooser {
 public:
  Chooser(const Profile& profile, const KernelResources& kernel, const Work& work)
      : profile_(&profile), kernel_(&kernel), work_(work), sms_(static_cast<std::size_t>(profile.sm_count)) {}

  [[nodiscard]] Shape thread_each() const {
    const std::size_t block = spread_over_sms(fullest_block(), work_.extent.x);
    return {parts(work_.extent.x, block), block, shared_bytes(block)};
  }

  [[nodiscard]] Shape strided() const {
    const Extent& items = work_.extent;
    const std::size_t threads = functor_block(fullest_block(), items.x * items.y * items.z);
    const Extent block = block_for_box(threads);
    Extent grid{parts(items.x, block.x), parts(items.y, block.y), parts(items.z, block.z)};
    const std::size_t waves = grid.x * grid.y * grid.z / resident_blocks(threads);
    if (items.x * items.y * items.z <= detail::max_items_without_strides)
      return {within_limits(grid), {block.x, block.y, block.z}};
    std::size_t& longest = grid.x >= std::max(grid.y, grid.z) ? grid.x : grid.y >= grid.z ? grid.y : grid.z;
    longest = parts(longest, std::clamp<std::size_t>(waves / min_waves_with_strides, 1, max_items_in_a_stride));
    return {within_limits(grid), {block.x, block.y, block.z}};
  }

  [[nodiscard]] Shape wide() const {
    const std::size_t fullest = fullest_block(wide_blocks);
    const std::size_t items = work_.extent.x;
    const std::size_t threads = items <= resident_blocks(fullest) * fullest ? items : parts(items, work_.items_at_once);
    const std::size_t block = functor_block(fullest, threads);
    return {within_limits({parts(threads, block)}), block};
  }

  [[nodiscard]] Shape tiles() const {
    const std::size_t items = work_.extent.x;
    const std::size_t block =
        blocks_on_sm(largest_tile_block) >= 3 ? largest_tile_block : fullest_block(smaller_tile_blocks);
    // Tiles are long, so one more on some SMs than on others would show.
    const std::size_t needed = parts(items, block * work_.items_at_once);
    const std::size_t wanted = std::min(items / min_tile_items, resident_blocks(block) / 2);
    const std::size_t blocks =
        std::max(needed <= sms_ ? needed : parts(needed, sms_) * sms_, wanted <= sms_ ? wanted : wanted / sms_ * sms_);
    return {blocks, block, shared_bytes(block)};
  }

 private:
  /// Saturates, so that an absurd size is refused instead of wrapping.
  [[nodiscard]] std::size_t shared_bytes(std::size_t block) const {
    constexpr std::size_t absurd = UINT32_MAX;
    return std::min(work_.shared_bytes, absurd) + (std::min(work_.shared_bytes_per_thread, absurd) * block);
  }

  [[nodiscard]] std::size_t blocks_on_sm(std::size_t block) const {
    return static_cast<std::size_t>(blocks_per_sm(*profile_, *kernel_, static_cast<int>(block), shared_bytes(block)));
  }
  [[nodiscard]] std::size_t resident_blocks(std::size_t block) const {
    return std::max<std::size_t>(blocks_on_sm(block), 1) * sms_;
  }

  /// The first of the blocks that put the most threads on an SM.
  [[nodiscard]] std::size_t fullest_block(std::span<const std::size_t> blocks = usual_blocks) const {
    std::size_t best = warp_lanes;
    std::size_t max_threads = 0;
    for (const std::size_t block : blocks) {
      if (const std::size_t threads = blocks_on_sm(block) * block; threads > max_threads) {
        best = block;
        max_threads = threads;
      }
      if (max_threads == static_cast<std::size_t>(profile_->max_threads_per_sm) ||
          (max_threads > 0 && block <= warp_lanes))
        break;
    }
    return best;
  }

  /// Smaller blocks, while some SMs would otherwise get none.
  [[nodiscard]] std::size_t spread_over_sms(std::size_t block, std::size_t threads) const {
    while (block > block_for_all_schedulers && parts(threads, block) < sms_) block /= 2;
    return block == block_for_all_schedulers && parts(threads, block / 2) <= max_blocks_for_free ? block / 2 : block;
  }

  /// For programmatic dependent launch: larger blocks, while they leave the busiest SM at most an eighth more to do.
  [[nodiscard]] std::size_t functor_block(std::size_t fullest, std::size_t threads) const {
    std::size_t block = spread_over_sms(fullest, threads);
    if (profile_->compute_major < 9 || !work_.starts_early) return block;
    if (block == block_for_all_schedulers && kernel_->registers <= registers_of_a_light_kernel &&
        2 * blocks_on_sm(2 * block) >= blocks_on_sm(block))
      block *= 2;
    const auto busiest = [&](std::size_t size) { return parts(parts(threads, size), sms_) * size; };
    const std::size_t most = busiest(block) + (busiest(block) / 8);
    while (block < largest_early_block && busiest(2 * block) <= most &&
           2 * blocks_on_sm(2 * block) >= blocks_on_sm(block))
      block *= 2;
    return block;
  }

  /// Rows as wide as the box fills well; the threads that its other axes have no use for widen them.
  [[nodiscard]] Extent block_for_box(std::size_t threads) const {
    const Extent& items = work_.extent;
    const auto covering = [](std::size_t extent, std::size_t most) { return std::bit_ceil(std::min(extent, most)); };
    const auto wastes_an_eighth = [&](std::size_t row) { return (parts(items.x, row) * row) - items.x > items.x / 8; };
    Extent block{covering(items.x, std::min(threads, widest_block_row))};
    while (block.x > warp_lanes / 4 && wastes_an_eighth(block.x)) block.x /= 2;
    block.y = covering(items.y, threads / block.x);
    block.z = covering(items.z, std::min<std::size_t>(threads / block.x / block.y, profile_->max_block.z));
    block.x = threads / block.y / block.z;
    return block;
  }

  [[nodiscard]] Dim within_limits(const Extent& grid) const {
    const Dim& most = profile_->max_grid;
    return {std::min<std::size_t>(grid.x, most.x), std::min<std::size_t>(grid.y, most.y),
            std::min<std::size_t>(grid.z, most.z)};
  }

  const Profile* profile_;
  const KernelResources* kernel_;
  Work work_;
  std::size_t sms_;
};

}  // namespace

Shape shape_for(const Profile& profile, const KernelResources& kernel, const Work& work) {
  if (work.extent.x == 0 || work.extent.y == 0 || work.extent.z == 0) return {0, 1};
  const Chooser chooser{profile, kernel, work};
  switch (work.spread) {
    case Spread::thread_each:
      return chooser.thread_each();
    case Spread::wide:
      return chooser.wide();
    case Spread::tiles:
      return chooser.tiles();
    default:
      return chooser.strided();
  }
}

}  // namespace braid::hardware
