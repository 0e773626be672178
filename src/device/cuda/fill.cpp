#include "device/cuda/fill.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>

#include "device/cuda/call.hpp"
#include "device/cuda/fill_kernel.hpp"
#include "device/region.hpp"

namespace braid::detail {

static_assert(sizeof FillArguments::pattern == max_pattern_bytes);

void fill_on_gpu(NativeStream stream, const Region& to, const void* pattern, std::size_t pattern_bytes) {
  const Region rows = flattened(to);
  const std::span bytes{static_cast<const unsigned char*>(pattern), pattern_bytes};
  if (std::ranges::count(bytes, bytes[0]) == std::ssize(bytes)) {
    if (rows.rows == 1) return BRAID_CUDA(cudaMemsetAsync, rows.data, int{bytes[0]}, rows.row_bytes, stream);
    return BRAID_CUDA(cudaMemset2DAsync, rows.data, rows.pitch, int{bytes[0]}, rows.row_bytes, rows.rows, stream);
  }
  FillLaunch fill = plan_fill(to, pattern, pattern_bytes);
  void* argument = &fill.arguments;
  BRAID_CUDA(cudaLaunchKernel, fill.function, dim3{fill.shape.grid.x, fill.shape.grid.y}, dim3{fill.shape.block.x},
             &argument, std::size_t{0}, stream);
}

FillLaunch plan_fill(const Region& to, const void* pattern, std::size_t pattern_bytes) {
  const Region rows = flattened(to);
  // The widest word to which every row is aligned, and of which the repeated pattern is a whole number.
  constexpr std::size_t widest = 16;
  const std::size_t addresses = reinterpret_cast<std::uintptr_t>(rows.data) | rows.row_bytes | rows.pitch | widest;
  std::size_t word = std::size_t{1} << static_cast<unsigned>(std::countr_zero(addresses));
  while (std::lcm(word, pattern_bytes) > max_pattern_bytes) word /= 2;
  const std::size_t period = std::lcm(word, pattern_bytes);

  FillArguments job{
      rows.data, rows.row_bytes / word, rows.rows, rows.pitch / word, static_cast<unsigned>(period / word), {}};
  fill_rows(linear_region(job.pattern, period), pattern, pattern_bytes);

  constexpr std::size_t block = 256;
  constexpr std::size_t most_blocks = 65535;
  return {fill_kernel(word),
          {{std::min((job.row_length + block - 1) / block, most_blocks), std::min(job.rows, most_blocks)}, block},
          job};
}

}  // namespace braid::detail
