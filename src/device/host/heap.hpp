#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>

#include "device/backend.hpp"

namespace braid::detail {

/// The host device's memory. It knows which addresses are "device" and "pinned", so that a mistake
/// which would fault on a GPU is refused here too.
class Heap {
 public:
  explicit Heap(std::size_t bytes_per_space) : capacity_(bytes_per_space) {}

  void* allocate(Space space, std::size_t bytes);
  void free(void* data) noexcept;
  Location locate(const void* data, std::size_t bytes);

 private:
  struct Block {
    Space space;
    std::size_t bytes;
  };

  std::size_t capacity_;
  std::mutex mutex_;
  std::map<const void*, Block> blocks_;
  std::array<std::size_t, 2> used_{};
};

}  // namespace braid::detail
