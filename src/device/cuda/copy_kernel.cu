#include "device/cuda/copy_kernel.hpp"
#include "device/cuda/word_kernels.hpp"

namespace braid::detail {
namespace {

template <class Word>
__global__ void copy(const __grid_constant__ CopyArguments job) {
  for_each_word(job.to, [&](std::size_t x, std::size_t y, std::size_t z) {
    word_at<Word>(job.to, x, y, z) = word_at<Word>(job.from, x, y, z);
  });
}

}  // namespace

const void* copy_kernel(std::size_t word_bytes) {
  return with_word(word_bytes, []<class Word>(Word) { return reinterpret_cast<const void*>(&copy<Word>); });
}

}  // namespace braid::detail
