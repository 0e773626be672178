#include "flow/scratch.hpp"

#include <braid/error.hpp>
#include <utility>

#include "device/device_state.hpp"

namespace braid::detail {
namespace {

/// Reusing a busy block orders steps that may be independent, so a size gets a block for each of a
/// flow's default streams before any is reused, as long as that is cheap.
constexpr std::size_t blocks_in_rotation = 8;
constexpr std::size_t most_bytes_in_rotation = std::size_t{128} << 20U;

}  // namespace

Storage Scratch::take(std::size_t bytes) {
  if (bytes == 0) return {};
  const std::size_t block_bytes = size_class(bytes);
  const std::scoped_lock lock{mutex_};
  std::deque<Ref<Allocation>>& blocks = blocks_[block_bytes];
  const bool enough = blocks.size() >= blocks_in_rotation || (blocks.size() + 1) * block_bytes > most_bytes_in_rotation;

  Ref<Allocation> block;
  if (blocks.empty() || !(enough || blocks.front()->unique())) {
    try {
      block = make_ref<Allocation>(*device_, Space::device, block_bytes);
    } catch (const MemoryError&) {
      if (blocks.empty()) throw;
    }
  }
  if (!block) {
    block = std::move(blocks.front());
    blocks.pop_front();
  }
  block->set_recycler(Ref<Recycler>{this});
  return {*block, bytes};
}

void Scratch::recycle(Allocation& allocation) noexcept {
  const std::scoped_lock lock{mutex_};
  if (!closed_) blocks_[allocation.bytes()].emplace_back(&allocation);
}

void Scratch::clear() noexcept {
  const std::scoped_lock lock{mutex_};
  blocks_.clear();
}

void Scratch::close() noexcept {
  const std::scoped_lock lock{mutex_};
  blocks_.clear();
  closed_ = true;
}

}  // namespace braid::detail
