// Launches, Thrust and allocators as existing programs have them.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>

#include <braid/memory_resource.hpp>
#include <braid/thrust.hpp>

#include "base/shortcuts.hpp"
#include "support/fixtures.hpp"

namespace braid::test {
namespace {

class ExistingCode : public OnGpu {
  /// Beside another process on the GPU, a graph can be timed as slow and sent back to streams. And these loops are too
  /// short to repay one.
  detail::ShortcutScope untimed_{
      detail::Shortcuts{}.without(detail::Shortcut::graph_timing).without(detail::Shortcut::body_timing)};
};

struct FromAndTo {
  Word* from;
  Word* to;
};

__global__ void set_all(Word* x, const Word* bias, Word value) {
  x[threadIdx.x] = value + (bias != nullptr ? *bias : 0);
}
__global__ void add_last(Word* x, Word* total, int count) { *total += x[count - 1]; }
__global__ void add_pair(FromAndTo pair) { *pair.to += *pair.from; }

constexpr int count = 100;
constexpr Word batches = 20;
constexpr Word sum_of_batches = batches * (batches + 1) / 2;

TEST_F(ExistingCode, LaunchTakesTheArgumentsOfAPlainLaunch) {
  for (const Mode mode : all_modes) {
    thrust::device_vector<Word> x(count);
    thrust::device_vector<Word> total(1);
    Word* raw = x.data().get();
    Flow flow{device(), {mode}};
    for (Word i = 1; i <= batches; ++i) {
      flow.launch(set_all, {1, count}, raw, nullptr, i);
      flow.launch(add_last, {1, 1}, in(x), inout(total), count);
      flow.launch(set_all, {1.0, count}, raw, NULL, 2 * i);  // NOLINT(modernize-use-nullptr)
      flow.launch(add_pair, {1, 1}, FromAndTo{raw, total.data().get()});
      flow.submit();
    }
    EXPECT_EQ(flow.read(total), 3 * sum_of_batches) << static_cast<int>(mode);
    if (mode == Mode::automatic) {
      EXPECT_GT(flow.stats().patched, 10) << flow.stats().why_on_streams;
    }
  }
}

TEST_F(ExistingCode, ABodyWithThrustIsOneStepOfAGraph) {
  for (const Mode mode : all_modes) {
    thrust::device_vector<Word> x(count);
    thrust::device_vector<Word> total(1);
    Flow flow{device(), {mode}};
    for (Word i = 1; i <= batches; ++i) {
      flow.on_stream(capturable([&, i](cudaStream_t stream) {
        set_all<<<1, count, 0, stream>>>(x.data().get(), nullptr, i);
        thrust::inclusive_scan(thrust_policy(stream), x.begin(), x.end(), x.begin());
        add_last<<<1, 1, 0, stream>>>(x.data().get(), total.data().get(), count);
      }));
      flow.submit();
    }
    EXPECT_EQ(flow.read(total), count * sum_of_batches) << static_cast<int>(mode);
    if (mode == Mode::automatic || mode == Mode::graphs) {
      EXPECT_GT(flow.stats().patched, 10) << flow.stats().why_on_streams;
    }
  }
}

TEST_F(ExistingCode, ABodyInThePerThreadStreamJoinsTheCapture) {
  for (const Mode mode : all_modes) {
    thrust::device_vector<Word> x(count);
    thrust::device_vector<Word> total(1);
    const Event event{device()};
    Flow flow{device(), {mode}};
    for (Word i = 1; i <= batches; ++i) {
      flow.on_stream(capturable([&, i](cudaStream_t stream) {
        cudaEventRecord(event.native(), stream);
        cudaStreamWaitEvent(cudaStreamPerThread, event.native());
        set_all<<<1, count, 0, cudaStreamPerThread>>>(x.data().get(), nullptr, i);
        add_last<<<1, 1, 0, cudaStreamPerThread>>>(x.data().get(), total.data().get(), count);
        cudaEventRecord(event.native(), cudaStreamPerThread);
        cudaStreamWaitEvent(stream, event.native());
      }));
      flow.submit();
    }
    EXPECT_EQ(flow.read(total), sum_of_batches) << static_cast<int>(mode);
    if (mode == Mode::automatic || mode == Mode::graphs) {
      EXPECT_GT(flow.stats().patched, 10) << flow.stats().why_on_streams;
    }
  }
}

TEST_F(ExistingCode, AThrustCallThatReturnsAValueRunsOutsideGraphs) {
  const thrust::device_vector<Word> x(count, 1);
  Word total = 0;
  Flow flow{device(), {Mode::graphs}};
  for (Word i = 1; i <= batches; ++i) {
    flow.on_stream(
        capturable([&](cudaStream_t stream) { total += thrust::reduce(thrust_policy(stream), x.begin(), x.end()); }));
    flow.wait();
  }
  EXPECT_EQ(total, count * batches);
  EXPECT_NE(flow.stats().why_on_streams.find("could not be captured"), std::string::npos);
}

/// Its calls are among those that a capture does not allow.
struct PlainMalloc {
  [[nodiscard]] void* allocate(cudaStream_t /*stream*/, std::size_t bytes, std::size_t /*alignment*/) const {
    void* data = nullptr;
    if (cudaMalloc(&data, bytes) != cudaSuccess) throw std::bad_alloc{};
    ++*blocks;
    return data;
  }
  void deallocate(cudaStream_t /*stream*/, void* data, std::size_t /*bytes*/, std::size_t /*alignment*/) const {
    EXPECT_EQ(cudaFree(data), cudaSuccess);
    --*blocks;
  }
  int* blocks;
};

TEST_F(ExistingCode, ThrustsStorageComesFromTheCallersResourceEvenDuringACapture) {
  thrust::device_vector<Word> x(count, 1);
  int blocks = 0;
  {
    const MemoryResourceScope scope{device(), PlainMalloc{&blocks}};
    Flow flow{device(), {Mode::graphs}};
    flow.on_stream(capturable(
        [&](cudaStream_t stream) { thrust::inclusive_scan(thrust_policy(stream), x.begin(), x.end(), x.begin()); }));
    flow.wait();
    EXPECT_EQ(flow.stats().built, 1) << flow.stats().why_on_streams;
    EXPECT_GT(blocks, 0);
    EXPECT_EQ(flow.read(x, count - 1), count);
  }
  EXPECT_EQ(blocks, 0);
}

}  // namespace
}  // namespace braid::test
