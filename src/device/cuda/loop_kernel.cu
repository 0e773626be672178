#include <braid/native.hpp>

#include "device/cuda/loop_kernel.hpp"

namespace braid::detail {
namespace {

__global__ void decide_loop(LoopArguments loop) {
  await_predecessor();
  const std::uint64_t done = loop.first ? 0 : *loop.counter + 1;
  const bool stop = *loop.stop != 0;
  *loop.counter = done;
  cudaGraphSetConditional(loop.condition, !stop && done < loop.max_iterations ? 1 : 0);
}

}  // namespace

const void* loop_kernel() { return reinterpret_cast<const void*>(&decide_loop); }

}  // namespace braid::detail
