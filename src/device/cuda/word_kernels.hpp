// What kernels over `Words` are made of. Only nvcc compiles this.
#pragma once

#include <cstdint>

#include "device/cuda/words.hpp"

namespace braid::detail {

template <class Word>
__device__ Word& word_at(const Words& words, std::size_t x, std::size_t y, std::size_t z) {
  return static_cast<Word*>(words.data)[(z * words.slice_pitch) + (y * words.pitch) + x];
}

/// Calls `visit(x, y, z)` for this thread's share.
template <class Visit>
__device__ void for_each_word(const Words& words, const Visit& visit) {
  for (std::size_t z = blockIdx.z; z < words.slices; z += gridDim.z) {
    for (std::size_t y = (blockIdx.y * blockDim.y) + threadIdx.y; y < words.rows;
         y += std::size_t{gridDim.y} * blockDim.y) {
      for (std::size_t x = (blockIdx.x * blockDim.x) + threadIdx.x; x < words.row_length;
           x += std::size_t{gridDim.x} * blockDim.x)
        visit(x, y, z);
    }
  }
}

/// Calls `use` with a word of that size.
template <class Use>
auto with_word(std::size_t word_bytes, const Use& use) {
  switch (word_bytes) {
    case 16:
      return use(uint4{});
    case 8:
      return use(std::uint64_t{});
    case 4:
      return use(std::uint32_t{});
    case 2:
      return use(std::uint16_t{});
    default:
      return use(std::uint8_t{});
  }
}

}  // namespace braid::detail
