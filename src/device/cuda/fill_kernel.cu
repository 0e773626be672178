#include "device/cuda/fill_kernel.hpp"
#include "device/cuda/word_kernels.hpp"

namespace braid::detail {
namespace {

template <class Word>
__global__ void fill(const __grid_constant__ FillArguments job) {
  const auto* pattern = reinterpret_cast<const Word*>(job.pattern);
  for_each_word(job.to, [&](std::size_t x, std::size_t y, std::size_t z) {
    word_at<Word>(job.to, x, y, z) = pattern[job.pattern_length == 1 ? 0 : x % job.pattern_length];
  });
}

}  // namespace

const void* fill_kernel(std::size_t word_bytes) {
  return with_word(word_bytes, []<class Word>(Word) { return reinterpret_cast<const void*>(&fill<Word>); });
}

}  // namespace braid::detail
