// Compares braid's occupancy with the CUDA runtime's, on real kernels.
#include <cuda_runtime.h>

#include <set>
#include <thread>

#include "hardware/occupancy.hpp"
#include "support/fixtures.hpp"

namespace braid::test {
namespace {

using TestKernel = void (*)(float*, int);

/// Keeps `Values` numbers in registers across a loop of unknown length.
template <int Values>
__device__ __forceinline__ void churn(float* data, int rounds) {
  float values[Values];
#pragma unroll
  for (int i = 0; i < Values; ++i) values[i] = data[i];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < Values; ++i) values[i] = values[i] * values[(i + 1) % Values] + static_cast<float>(threadIdx.x);
  }
#pragma unroll
  for (int i = 0; i < Values; ++i) data[i] = values[i];
}

template <int Values>
__global__ void with_values(float* data, int rounds) {
  churn<Values>(data, rounds);
}

#if CUDART_VERSION >= 12040
/// It wants more registers than that, and so gets all that it may.
template <int Registers>
__global__ void __maxnreg__(Registers) with_registers(float* data, int rounds) {
  churn<56>(data, rounds);
}
#endif

template <int Floats>
__global__ void with_shared(float* data, int index) {
  __shared__ float tile[Floats];
  tile[threadIdx.x % Floats] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[index];
}

template <int Threads>
__global__ void __launch_bounds__(Threads) with_bounds(float* data, int rounds) {
  churn<24>(data, rounds);
}

/// A kernel is given every barrier up to the highest that it names.
template <int Barriers>
__global__ void with_barriers(float* data, int index) {
  data[threadIdx.x] = 1;
  asm volatile("bar.sync %0, 32;" : : "n"(Barriers - 1) : "memory");
  data[threadIdx.x] += data[index];
}

__global__ void with_carveout(float* data, int rounds) { churn<4>(data, rounds); }

class GpuOccupancy : public OnGpu {
 protected:
  /// Over all block sizes up to `max_threads`, and dynamic shared memory from none to one byte too much.
  static void expect_cudas_answers(TestKernel kernel, int max_threads = 1024) {
    const Profile& gpu = device().profile();
    // Read before opting in, as it is for a kernel that braid has yet to launch.
    const KernelResources resources = kernel_resources(device(), kernel);
    const std::size_t room = gpu.max_shared_bytes_per_block - resources.static_shared_bytes;
    ASSERT_EQ(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(room)),
              cudaSuccess);
    for (const std::size_t bytes : std::initializer_list<std::size_t>{0, 1, 6200, 20'000, 49'153, room, room + 1}) {
      for (int threads = 1; threads <= max_threads; ++threads) {
        int blocks = -1;
        ASSERT_EQ(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, bytes), cudaSuccess);
        ASSERT_EQ(hardware::blocks_per_sm(gpu, resources, threads, bytes), blocks)
            << threads << " threads, " << resources.registers << " registers, " << resources.static_shared_bytes
            << " + " << bytes << " bytes, carveout " << resources.carveout_percent << ", at most "
            << resources.max_blocks_per_sm << " blocks";
      }
    }
  }
};

TEST_F(GpuOccupancy, EqualsCudasOverManyRegisterCounts) {
  std::vector<TestKernel> kernels{with_values<1>,   with_values<8>,   with_values<16>,  with_values<24>,
                                  with_values<32>,  with_values<40>,  with_values<48>,  with_values<60>,
                                  with_values<72>,  with_values<88>,  with_values<104>, with_values<128>,
                                  with_values<160>, with_values<200>, with_values<240>};
#if CUDART_VERSION >= 12040
  kernels.insert(kernels.end(), {with_registers<40>, with_registers<41>, with_registers<43>, with_registers<49>});
#endif
  std::set<int> counts;
  for (const TestKernel kernel : kernels) {
    expect_cudas_answers(kernel);
    const KernelResources resources = kernel_resources(device(), kernel);
    counts.insert(resources.registers);
    EXPECT_EQ(resources.max_threads, 0);
    EXPECT_EQ(resources.max_blocks_per_sm, 0) << "a cap would hide a wrong calculation";
  }
  SCOPED_TRACE(testing::PrintToString(counts));
  EXPECT_GE(counts.size(), 12U);
  EXPECT_LE(*counts.begin(), 24);
  EXPECT_GE(*counts.rbegin(), 200);
#if CUDART_VERSION >= 12040
  EXPECT_TRUE(counts.contains(41) && counts.contains(43));
#endif
}

TEST_F(GpuOccupancy, EqualsCudasWithStaticSharedMemory) {
  for (const TestKernel kernel : {with_shared<33>, with_shared<1600>, with_shared<5000>, with_shared<12'288>}) {
    expect_cudas_answers(kernel);
    EXPECT_EQ(kernel_resources(device(), kernel).max_blocks_per_sm, 0);
  }
  EXPECT_EQ(kernel_resources(device(), with_shared<5000>).static_shared_bytes, 5000 * sizeof(float));
}

TEST_F(GpuOccupancy, EqualsCudasWithinLaunchBoundsAndIsZeroBeyond) {
  for (const auto& [kernel, bound] : {std::pair<TestKernel, int>{with_bounds<100>, 100}, {with_bounds<512>, 512}}) {
    expect_cudas_answers(kernel, bound);
    const Occupancy beyond = occupancy(device(), kernel, {1, bound + 1});
    EXPECT_EQ(beyond.blocks_per_sm, 0);
    EXPECT_EQ(beyond.next_block.threads, bound);
  }
}

TEST_F(GpuOccupancy, EqualsCudasWithAPreferredCarveout) {
  for (const int percent : {0, 3, 10, 25, 44, 50, 75, 100, -1}) {
    ASSERT_EQ(cudaFuncSetAttribute(with_carveout, cudaFuncAttributePreferredSharedMemoryCarveout, percent),
              cudaSuccess);
    EXPECT_EQ(kernel_resources(device(), with_carveout).carveout_percent, percent);
    expect_cudas_answers(with_carveout);
  }
}

TEST_F(GpuOccupancy, EqualsCudasWithNamedBarriers) {
  for (const TestKernel kernel : {with_barriers<2>, with_barriers<3>, with_barriers<7>, with_barriers<16>}) {
    expect_cudas_answers(kernel);
  }
  if (device().profile().compute_major >= 9) {
    const Occupancy result = occupancy(device(), with_barriers<16>, {1, 32});
    EXPECT_LT(result.blocks_per_sm, device().profile().max_blocks_per_sm);
    EXPECT_TRUE(result.limited_by.block_slots);
  }
}

TEST_F(GpuOccupancy, TheTableDescribesThisGpu) {
  const Profile& real = device().profile();
  const Profile bare = Profile::of_capability(real.compute_major, real.compute_minor, real.sm_count);
  EXPECT_EQ(bare.max_threads_per_sm, real.max_threads_per_sm);
  EXPECT_EQ(bare.max_blocks_per_sm, real.max_blocks_per_sm);
  EXPECT_EQ(bare.registers_per_sm, real.registers_per_sm);
  EXPECT_EQ(bare.shared_bytes_per_sm, real.shared_bytes_per_sm);
  EXPECT_EQ(bare.max_shared_bytes_per_block, real.max_shared_bytes_per_block);
  EXPECT_EQ(bare.max_block, real.max_block);
  EXPECT_EQ(bare.max_grid, real.max_grid);
}

TEST_F(GpuOccupancy, AskingInvalidatesNoCaptureOfAnotherThread) {
  const Stream stream{device()};
  Capture capture{stream, CaptureMode::global};
  std::thread{[] { EXPECT_GT(occupancy(device(), with_values<2>, {1, 64}).blocks_per_sm, 0); }}.join();
  EXPECT_EQ(capture.end().size(), 0U);
}

void ordinary_function(float* /*data*/, int /*rounds*/) {}

TEST_F(GpuOccupancy, RefusesWhatIsNoKernel) {
  EXPECT_TRUE(throws<UsageError>([] { occupancy(device(), ordinary_function, {1, 32}); }, {"no __global__ kernel"}));
  EXPECT_TRUE(throws<UsageError>([] { occupancy(device(), TestKernel{}, {1, 32}); }, {"null"}));
}

}  // namespace
}  // namespace braid::test
