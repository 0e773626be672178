#include "device/host/heap.hpp"

#include <new>

namespace braid::detail {
namespace {

/// As `cudaMalloc` aligns.
constexpr std::align_val_t heap_alignment{256};

}  // namespace

void* Heap::allocate(Space space, std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  std::size_t& used = used_.at(static_cast<std::size_t>(space));
  void* data = bytes <= capacity_ - used ? ::operator new(bytes, heap_alignment, std::nothrow) : nullptr;
  if (data == nullptr) throw out_of_memory(space, bytes);
  blocks_.emplace(data, Block{space, bytes});
  used += bytes;
  return data;
}

void Heap::free(void* data) noexcept {
  {
    const std::scoped_lock lock{mutex_};
    const Block block = blocks_.extract(data).mapped();
    used_[static_cast<std::size_t>(block.space)] -= block.bytes;
  }
  ::operator delete(data, heap_alignment);
}

Location Heap::locate(const void* data, std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  const auto next = blocks_.upper_bound(data);
  if (next == blocks_.begin()) return {};
  const auto& [begin, block] = *std::prev(next);
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(data) - reinterpret_cast<std::uintptr_t>(begin);
  if (offset >= block.bytes) return {};
  return {block.space == Space::device ? MemoryKind::device : MemoryKind::pinned, bytes <= block.bytes - offset,
          reinterpret_cast<std::uintptr_t>(begin), block.bytes};
}

}  // namespace braid::detail
