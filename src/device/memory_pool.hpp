#pragma once

#include <cstddef>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "device/backend.hpp"

namespace braid::detail {

/// Rounds up by at most an eighth, so that sizes that differ a little share blocks.
std::size_t size_class(std::size_t bytes);

/// Keeps small idle blocks of one space, so that making and dropping a buffer calls no driver.
class MemoryPool {
 public:
  MemoryPool(Backend& backend, Space space) : backend_(&backend), space_(space) {}

  void* take(std::size_t bytes);
  /// `bytes` is what was asked for. Nothing may be using the block.
  void give_back(void* data, std::size_t bytes) noexcept;
  void trim() noexcept;

 private:
  Backend* backend_;
  Space space_;
  std::mutex mutex_;
  /// Heaps with the lowest address on top. So a loop gets the same blocks each time, and its graphs need no patch.
  std::unordered_map<std::size_t, std::vector<void*>> idle_;
  std::size_t idle_bytes_ = 0;
};

}  // namespace braid::detail
