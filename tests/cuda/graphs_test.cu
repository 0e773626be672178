// The caller's own kernels and library calls in a flow's graphs.
#include <cooperative_groups.h>

#include <algorithm>
#include <memory>
#include <thread>
#include <utility>

#include "support/fixtures.hpp"

namespace braid::test {
namespace {

using CudaGraphs = OnGpu;

__global__ void add(Word* x, Word amount) { *x += amount; }

__global__ void add_slowly(Word* x, Word amount) {
  __nanosleep(200'000);
  *x += amount;
}

/// Lingers before it writes, so that a programmatic dependent which did not wait would show.
__global__ void stir_slowly(Word* x, Word salt) {
  await_predecessor();
  const Word value = *x;
  __nanosleep(5000);
  *x = mixed(value, salt);
}

__global__ void add_group_sizes(Word* x, Word times) {
  cooperative_groups::this_grid().sync();
#if __CUDA_ARCH__ >= 900
  if (blockIdx.x == 0) *x += times * cooperative_groups::this_cluster().num_blocks();
#else
  if (blockIdx.x == 0) *x += times;
#endif
}

/// Counts its calls, and may do what a capture forbids before or after its launch.
struct Library {
  enum class Quirk : std::uint8_t { clean, synchronises, allocates, allocates_in_order };

  void operator()(cudaStream_t stream, Word* x) const {
    ++*calls;
    void* memory = nullptr;
    add<<<1, 1, 0, stream>>>(x, amount);
    if (quirk == Quirk::synchronises) cudaStreamSynchronize(stream);
    if (quirk == Quirk::allocates && cudaMalloc(&memory, 8) == cudaSuccess) cudaFree(memory);
    if (quirk == Quirk::allocates_in_order && cudaMallocAsync(&memory, 8, stream) == cudaSuccess)
      cudaFreeAsync(memory, stream);
  }

  int* calls;
  Word amount;
  Quirk quirk = Quirk::clean;
};

__global__ void add_cluster_size(Word* x) {
#if __CUDA_ARCH__ >= 900
  if (blockIdx.x == 0) *x += cooperative_groups::this_cluster().num_blocks();
#else
  if (blockIdx.x == 0) *x += 1;
#endif
}

/// A library call of so many plain kernels on the first word, and perhaps something else on the second.
struct Stirs {
  enum class Extra : std::uint8_t { nothing, then_memset, then_cluster };

  void operator()(cudaStream_t stream, Word* x, Word salt) const {
    for (Word i = 0; i < kernels; ++i) stir_slowly<<<1, 1, 0, stream>>>(x, salt + i);
    if (extra == Extra::then_memset) cudaMemsetAsync(x + 1, static_cast<int>(salt), sizeof(Word), stream);
    if (extra != Extra::then_cluster) return;
    cudaLaunchAttribute attribute{};
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {cluster, 1, 1};
    const cudaLaunchConfig_t config{dim3{2}, dim3{1}, 0, stream, &attribute, cluster > 1 ? 1U : 0U};
    cudaLaunchKernelEx(&config, add_cluster_size, x + 1);
  }
  void apply(Words& x, Word salt) const {
    for (Word i = 0; i < kernels; ++i) x[0] = mixed(x[0], salt + i);
    if (extra == Extra::then_memset) x[1] = salt * 0x01010101U;
    if (extra == Extra::then_cluster) x[1] += cluster;
  }
  [[nodiscard]] std::uint64_t key() const { return (3 * kernels) + static_cast<Word>(extra); }

  Word kernels;
  Extra extra = Extra::nothing;
  unsigned cluster = 1;
};

void record_lambda(Flow& flow, Span<Word> x, Word amount) {
  flow.for_each(1, [amount] __host__ __device__(std::size_t, Word* value) { *value += amount; }, inout(x));
}

TEST_F(CudaGraphs, LibraryCallIsCapturedAnewUnlessItsKeyAndArgumentsAreTheSame) {
  Buffer<Word> x{device(), 2};
  Flow flow{device(), {Mode::graphs}};
  flow.fill(x, 0);
  flow.wait();
  int plain = 0;
  int unkeyed = 0;
  // On the heap, for which the key stands.
  const auto keyed = std::make_unique<int>();
  for (Word round = 0; round < 6; ++round) {
    const Span<Word> target = x.subspan(round == 5 ? 1 : 0, 1);
    flow.on_stream(Library{&plain, 1}, inout(target));
    flow.on_stream(capturable(Library{&unkeyed, 10 * round}), inout(target));
    flow.on_stream(capturable(Library{keyed.get(), 1000 * (round / 3)}, round / 3), inout(target));
    flow.submit();
  }
  EXPECT_EQ(flow.stats().replayed, 5) << flow.stats().why_built << flow.stats().why_on_streams;
  EXPECT_EQ(flow.read(x, 0), 5 + 100 + 2000);
  EXPECT_EQ(flow.read(x, 1), 1 + 50 + 1000);
  EXPECT_EQ((std::array{plain, unkeyed, *keyed}), (std::array{6, 6, 3}));
}

TEST_F(CudaGraphs, ALongSteadyLoopStillNoticesANewKeyOrNoKey) {
  for (const bool rests : {false, true}) {
    Buffer<Word> x{device(), 1};
    Flow flow{device(), {rests ? Mode::automatic : Mode::graphs}};
    flow.fill(x, 0);
    flow.wait();
    Word amount = 1;
    Word expected = 0;
    const auto call = [&amount](cudaStream_t stream, Word* value) { add<<<1, 1, 0, stream>>>(value, amount); };
    for (Word round = 0; round < 120; ++round) {
      const bool keyed = round < 100;
      amount = keyed ? round / 30 : round;
      flow.on_stream(keyed ? capturable(call, amount) : capturable(call), inout(x));
      flow.launch(rests ? add_slowly : add, {1, 1}, inout(x), 1);
      flow.wait();
      expected += amount + 1;
    }
    EXPECT_EQ(flow.read(x), expected);
  }
}

TEST_F(CudaGraphs, EachReplayStartsFromTheKeptStateOfAMutableCallable) {
  Buffer<Word> x{device(), 1};
  Flow flow{device(), {Mode::streams}};
  flow.fill(x, 0);
  const auto call = [count = Word{0}](cudaStream_t stream, Word* value) mutable {
    add<<<1, 1, 0, stream>>>(value, ++count);
  };
  const FixedBatch fixed = flow.keep([&] { flow.on_stream(capturable(call, 0), inout(x)); });
  for (int round = 0; round < 3; ++round) flow.replay(fixed);
  EXPECT_EQ(flow.read(x), 3);
}

TEST_F(CudaGraphs, FixedBatchesThatTakeTurnsAreCapturedOnceEach) {
  Buffer<Word> x{device(), 1};
  Flow flow{device(), {Mode::graphs}};
  flow.fill(x, 0);
  const auto calls = std::make_unique<int>();
  const auto adding = [&](Word addend) {
    return flow.keep([&] { flow.on_stream(capturable(Library{calls.get(), addend}, addend), inout(x)); });
  };
  const std::array batches{adding(1), adding(10)};
  for (int round = 0; round < 6; ++round) flow.replay(batches[round % 2]);
  EXPECT_EQ(flow.read(x), 33);
  EXPECT_EQ(*calls, 2);
}

TEST_F(CudaGraphs, FailedCaptureNamesTheStepAndItsWorkRunsOnce) {
  for (const auto quirk :
       {Library::Quirk::synchronises, Library::Quirk::allocates, Library::Quirk::allocates_in_order}) {
    Buffer<Word> x{device(), 1};
    Flow flow{device(), {Mode::graphs}};
    flow.fill(x, 0);
    flow.wait();
    int calls = 0;
    for (int round = 0; round < 4; ++round) {
      flow.launch(add, {1, 1}, inout(x), 100);
      flow.named("awkward").on_stream(capturable(Library{&calls, 1, quirk}), inout(x));
      flow.submit();
    }
    EXPECT_NE(flow.stats().why_on_streams.find("\"awkward\" " + line(-3)), std::string::npos)
        << flow.stats().why_on_streams;
    EXPECT_EQ(flow.stats().replayed, 2);
    EXPECT_EQ(flow.read(x), 404);
    EXPECT_EQ(calls, 5);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  }
}

TEST_F(CudaGraphs, OtherThreadsCallsSucceedDuringBraidsCapture) {
  Buffer<Word> x{device(), 1};
  const Stream theirs{device()};
  Flow flow{device(), {Mode::graphs}};
  const auto meddle = [&] {
    void* memory = nullptr;
    Word value = 0;
    EXPECT_EQ(cudaMalloc(&memory, 8), cudaSuccess);
    EXPECT_EQ(cudaMemcpy(memory, &value, sizeof value, cudaMemcpyHostToDevice), cudaSuccess);
    EXPECT_EQ(cudaStreamSynchronize(theirs.native()), cudaSuccess);
    EXPECT_EQ(cudaFree(memory), cudaSuccess);
  };
  flow.fill(x, 0);
  flow.on_stream(capturable([&](cudaStream_t stream, Word* value) {
                   std::jthread{meddle}.join();
                   add<<<1, 1, 0, stream>>>(value, 1);
                 }),
                 inout(x));
  EXPECT_EQ(flow.read(x), 1);
  EXPECT_EQ(flow.stats().built, 1) << flow.stats().why_on_streams;
}

TEST_F(CudaGraphs, KernelsThatStartEarlyStillSeeTheirPredecessors) {
  for (const Mode mode : {Mode::streams, Mode::graphs}) {
    Buffer<Word> x{device(), 1};
    Flow flow{device(), {mode}};
    Word expected = 0;
    flow.fill(x, 0);
    for (Word step = 0; step < 200; ++step) {
      flow.launch(stir_slowly, Shape{.early_start = step % 3 != 0}, inout(x), step);
      stir(flow, x, 1);
      expected = mixed(mixed(expected, step), 1);
      if (step % 30 == 0) flow.submit();
    }
    EXPECT_EQ(flow.read(x), expected);
  }
}

TEST_F(CudaGraphs, ShortCopiesSeeTheirPredecessorsAndAreSeenAlsoOncePatched) {
  constexpr Word rounds = 20;
  Buffer<Word> x{device(), 2};
  PinnedBuffer<Word> seen{device(), rounds};
  Flow flow{device(), {Mode::graphs}};
  flow.fill(x, 0);
  flow.wait();
  Words expected;
  for (Word round = 0; round < rounds; ++round) {
    flow.launch(stir_slowly, Shape{.early_start = true}, inout(x.subspan(0, 1)), round);
    flow.copy(x.subspan(0, 1), seen.subspan(round, 1));
    flow.copy(seen.subspan(round, 1), x.subspan(1, 1));
    flow.launch(stir_slowly, Shape{.early_start = true}, inout(x.subspan(1, 1)), 1);
    flow.submit();
    expected.push_back(mixed(round == 0 ? 0 : expected.back(), round));
  }
  EXPECT_EQ(flow.read(x, 1), mixed(expected.back(), 1));
  EXPECT_TRUE(std::ranges::equal(seen, expected));
  EXPECT_EQ(flow.stats().patched, rounds - 1) << flow.stats().why_built;
}

TEST_F(CudaGraphs, PatchKeepsCooperativeAndClusterLaunchesAndSeesLambdaCaptures) {
  const Word cluster = device().profile().cluster_launch ? 2 : 1;
  Buffer<Word> x{device(), 1};
  Flow flow{device(), {Mode::graphs}};
  flow.fill(x, 0);
  flow.wait();
  for (const Word times : {1, 10, 100}) {
    flow.launch(add_group_sizes, Shape{.grid = 4, .cluster = cluster, .cooperative = true}, inout(x), times);
    record_lambda(flow, x, 1000 * times);
    flow.submit();
  }
  EXPECT_EQ(flow.stats().patched, 2) << flow.stats().why_built << flow.stats().why_on_streams;
  EXPECT_EQ(flow.read(x), 111'000 + (111 * cluster));
}

TEST_F(CudaGraphs, NodeThatStartsEarlyTakesNoKernelThatDoesNotWait) {
  if (device().profile().compute_major < 9) GTEST_SKIP() << "this GPU has no programmatic dependent launch";
  Buffer<Word> x{device(), 1};
  Graph graph{device()};
  const Node first = graph.launch(add, {1, 1}, inout(x), 1);
  const Node second = graph.launch(stir_slowly, Shape{.early_start = true}, inout(x), 1);
  graph.edge(first, second);
  Executable executable{graph};
  EXPECT_NO_THROW(executable.patch(second).launch(stir_slowly, Shape{.early_start = true}, inout(x), 2));
  EXPECT_TRUE(throws<UsageError>([&] { executable.patch(second).launch(add, {1, 1}, inout(x), 1); }));
}

TEST_F(CudaGraphs, CapturedHostFunctionsOutliveTheNextCapture) {
  const Token token;
  Words seen;
  Flow flow{device(), {Mode::graphs}};
  Signal go{device()};
  for (Word round = 0; round < 3; ++round) {
    hold(flow, go, writes(token));
    const auto note = [&seen, round] { seen.push_back(round); };
    flow.on_stream(capturable([note](cudaStream_t stream) { Stream::borrow(device(), stream).call(note); }),
                   writes(token));
    flow.submit();
  }
  go.raise();
  flow.wait();
  EXPECT_EQ(seen, (Words{0, 1, 2}));
}

TEST_F(CudaGraphs, OwnersAdoptNativeGraphs) {
  Buffer<Word> x{device(), 1};
  const Stream stream{device()};
  cudaGraph_t native = nullptr;
  cudaGraphExec_t native_executable = nullptr;
  ASSERT_EQ(cudaGraphCreate(&native, 0), cudaSuccess);
  Graph graph = Graph::adopt(device(), native);
  const Node zero = graph.memset(x, 0);
  const Node kernel = graph.launch(add, {1, 1}, x.data(), 1);
  graph.edge(zero, kernel);
  ASSERT_EQ(cudaGraphInstantiate(&native_executable, graph.native(), 0), cudaSuccess);
  Executable executable = Executable::adopt(device(), native_executable);
  executable.patch(kernel).launch(add, {1, 1}, x.data(), 42);
  executable.launch(stream);
  Flow flow{device()};
  flow.after(stream);
  EXPECT_EQ(flow.read(x), 42);
  EXPECT_TRUE(
      throws<UsageError>([&] { executable.patch(kernel).launch(add, Shape{.cooperative = true}, x.data(), 1); }));
}

TEST_F(CudaGraphs, CapturedKernelsAndTheirFollowerGiveRightResultsAsTheCaptureChanges) {
  using enum Stirs::Extra;
  const unsigned cluster = device().profile().cluster_launch ? 2 : 1;
  const std::vector<std::pair<Stirs, Word>> rounds{{{1}, 1},
                                                   {{1}, 1},
                                                   {{1}, 2},
                                                   {{2}, 2},
                                                   {{2}, 2},
                                                   {{2}, 3},
                                                   {{1, then_cluster, cluster}, 3},
                                                   {{1, then_cluster, cluster}, 4},
                                                   {{1}, 4},
                                                   {{1, then_memset}, 4},
                                                   {{1, then_memset}, 5},
                                                   {{2}, 5},
                                                   {{2}, 6}};
  for (const int iterations : {1, 3}) {
    Buffer<Word> x{device(), 2};
    Buffer<int> stop{device(), 1};
    Words expected(2);
    Flow flow{device(), {Mode::graphs}};
    flow.fill(x, 0);
    flow.fill(stop, 0);
    flow.wait();
    for (const std::pair<Stirs, Word>& round : rounds) {
      const auto body = [&] {
        flow.on_stream(capturable(round.first, round.first.key()), inout(x), round.second);
        flow.launch(stir_slowly, Shape{.early_start = true}, inout(x), 9);
      };
      if (iterations == 1) {
        body();
      } else {
        flow.repeat_until(stop, iterations, body);
      }
      flow.submit();
      for (int i = 0; i < iterations; ++i) {
        round.first.apply(expected, round.second);
        expected[0] = mixed(expected[0], 9);
      }
    }
    EXPECT_GT(flow.stats().patched, 0) << flow.stats().why_built << flow.stats().why_on_streams;
    EXPECT_EQ((Words{flow.read(x, 0), flow.read(x, 1)}), expected) << iterations;
  }
}

TEST_F(CudaGraphs, ShortPinnedCopiesMoveExactlyTheirBytesAsOffsetsAndSizesChange) {
  constexpr std::size_t size = 4200;
  PinnedBuffer<std::uint8_t> source{device(), size};
  PinnedBuffer<std::uint8_t> result{device(), size};
  Buffer<std::uint8_t> x{device(), size};
  for (std::size_t i = 0; i < size; ++i) source.data()[i] = static_cast<std::uint8_t>((i % 251) + 1);
  Flow flow{device(), {Mode::graphs}};
  for (const std::size_t bytes : {4096, 1, 3, 16, 1001, 24}) {
    for (const std::size_t offset : {0, 1, 2, 4, 8, 16, 7}) {
      std::vector<std::uint8_t> expected(size);
      std::copy_n(source.data() + offset, bytes, expected.data() + (3 * offset));
      std::fill_n(result.data(), size, 0);
      flow.copy(source.subspan(offset, bytes), x.subspan(2 * offset, bytes));
      flow.copy(x.subspan(2 * offset, bytes), result.subspan(3 * offset, bytes));
      flow.wait();
      ASSERT_TRUE(std::equal(expected.begin(), expected.end(), result.data())) << bytes << " " << offset;
    }
  }
  EXPECT_GT(flow.stats().patched, 0) << flow.stats().why_built << flow.stats().why_on_streams;
}

}  // namespace
}  // namespace braid::test
