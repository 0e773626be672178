#include <cstdint>

#include "device/cuda/fill_kernel.hpp"

namespace braid::detail {
namespace {

template <class Word>
__global__ void fill(const __grid_constant__ FillArguments job) {
  const auto* pattern = reinterpret_cast<const Word*>(job.pattern);
  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t row = blockIdx.y; row < job.rows; row += gridDim.y) {
    Word* words = static_cast<Word*>(job.data) + (row * job.pitch);
    for (std::size_t i = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x; i < job.row_length; i += stride) {
      words[i] = pattern[job.pattern_length == 1 ? 0 : i % job.pattern_length];
    }
  }
}

}  // namespace

const void* fill_kernel(std::size_t word_bytes) {
  switch (word_bytes) {
    case 16:
      return reinterpret_cast<const void*>(&fill<uint4>);
    case 8:
      return reinterpret_cast<const void*>(&fill<std::uint64_t>);
    case 4:
      return reinterpret_cast<const void*>(&fill<std::uint32_t>);
    case 2:
      return reinterpret_cast<const void*>(&fill<std::uint16_t>);
    default:
      return reinterpret_cast<const void*>(&fill<std::uint8_t>);
  }
}

}  // namespace braid::detail
