#include <braid/native.hpp>

#include "device/cuda/loop_kernel.hpp"

namespace braid::detail {
namespace {

__global__ void decide_loop(LoopArguments loop) {
  // No other kernel touches the count, so that need not wait.
  const std::uint64_t done = loop.first ? 0 : *loop.counter + 1;
  *loop.counter = done;
  await_predecessor();
  const bool stop = *loop.stop != 0;
  cudaGraphSetConditional(loop.condition, !stop && done < loop.max_iterations ? 1 : 0);
}

}  // namespace

const void* loop_kernel() { return reinterpret_cast<const void*>(&decide_loop); }

}  // namespace braid::detail
