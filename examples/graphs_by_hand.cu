// One diamond of four kernels, scheduled without a flow: on two streams, as a captured graph that is
// then updated, and as a graph built node by node that is then patched.
//
//   x = 0, 1, 2, ...      left = gain * x      right = 100 * x      sum = left + right
#include <braid/braid.hpp>
#include <cstdio>
#include <memory>
#include <vector>

#include "comparison.hpp"

namespace {

using braid::in, braid::out;

constexpr std::size_t n = 4096;
constexpr int right_gain = 100;

struct Count {
  BRAID_HOST_DEVICE void operator()(std::size_t i, int* x) const { x[i] = static_cast<int>(i); }
};

struct Scale {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const int* x, int* y) const { y[i] = gain * x[i]; }
  int gain;
};

struct Add {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const int* x, const int* y, int* sum) const { sum[i] = x[i] + y[i]; }
};

struct Diamond {
  braid::Device device;
  braid::Buffer<int> x{device, n}, left{device, n}, right{device, n}, sum{device, n};
  braid::Stream stream{device}, side{device};
  braid::Event forked{device}, joined{device};
};

void enqueue(Diamond& d, int gain) {
  d.stream.for_each(n, Count{}, out(d.x));
  d.stream.record(d.forked);
  d.side.wait(d.forked);
  d.stream.for_each(n, Scale{gain}, in(d.x), out(d.left));
  d.side.for_each(n, Scale{right_gain}, in(d.x), out(d.right));
  d.side.record(d.joined);
  d.stream.wait(d.joined);
  d.stream.for_each(n, Add{}, in(d.left), in(d.right), out(d.sum));
}

/// The same calls, but nothing runs. The events bring the side stream into the capture, and back.
braid::Graph capture(Diamond& d, int gain) {
  braid::Capture scope{d.stream};
  enqueue(d, gain);
  return scope.end();
}

/// Times `launch`, and says whether the sum is right for that gain.
bool run(const char* version, const char* how, Diamond& d, int gain, const braid::Callback<>& launch);

bool run_with_braid(Diamond& d) {
  bool agree = run("braid", "two streams", d, 1, [&] { enqueue(d, 1); });

  braid::Executable captured{capture(d, 2)};
  agree &= run("braid", "a captured graph", d, 2, [&] { captured.launch(d.stream); });

  const braid::Update update = captured.update(capture(d, 3));
  if (!update.in_place) std::printf("Update   instantiated again: %s\n", update.reason.c_str());
  agree &= run("braid", "the same, updated", d, 3, [&] { captured.launch(d.stream); });

  braid::Graph graph{d.device};
  const braid::Node count = graph.for_each(n, Count{}, out(d.x));
  const braid::Node left = graph.for_each(n, Scale{4}, in(d.x), out(d.left));
  const braid::Node right = graph.for_each(n, Scale{right_gain}, in(d.x), out(d.right));
  const braid::Node add = graph.for_each(n, Add{}, in(d.left), in(d.right), out(d.sum));
  for (const braid::Node branch : {left, right}) {
    graph.edge(count, branch);
    graph.edge(branch, add);
  }
  braid::Executable built{graph};
  agree &= run("braid", "a graph built node by node", d, 4, [&] { built.launch(d.stream); });

  built.patch(left).for_each(n, Scale{5}, in(d.x), out(d.left));
  agree &= run("braid", "the same, with a node patched", d, 5, [&] { built.launch(d.stream); });
  return agree;
}

// The rest is the plain version, and the comparison.

#ifdef __CUDACC__
using example::check, example::launch_each;

void enqueue_plainly(Diamond& d, int gain) {
  cudaStream_t stream = d.stream.native();
  cudaStream_t side = d.side.native();
  launch_each(stream, n, Count{}, d.x.data());
  check(cudaEventRecord(d.forked.native(), stream));
  check(cudaStreamWaitEvent(side, d.forked.native()));
  launch_each(stream, n, Scale{gain}, d.x.data(), d.left.data());
  launch_each(side, n, Scale{right_gain}, d.x.data(), d.right.data());
  check(cudaEventRecord(d.joined.native(), side));
  check(cudaStreamWaitEvent(stream, d.joined.native()));
  launch_each(stream, n, Add{}, d.left.data(), d.right.data(), d.sum.data());
}

bool run_plainly(Diamond& d) {
  bool agree = run("CUDA", "two streams", d, 6, [&] { enqueue_plainly(d, 6); });

  cudaStream_t stream = d.stream.native();
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  enqueue_plainly(d, 7);
  check(cudaStreamEndCapture(stream, &graph));
  const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph_owner{graph, &cudaGraphDestroy};
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph, 0));
  const std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)> owner{executable, &cudaGraphExecDestroy};
  agree &= run("CUDA", "a captured graph", d, 7, [&] { check(cudaGraphLaunch(executable, stream)); });
  return agree;
}
#endif

constexpr int launches = 200;

bool run(const char* version, const char* how, Diamond& d, int gain, const braid::Callback<>& launch) {
  for (braid::Buffer<int>* buffer : {&d.x, &d.left, &d.right, &d.sum}) d.stream.memset(*buffer, 0);
  const double ms = example::median_ms([&] {
    for (int i = 0; i < launches; ++i) launch();
    d.stream.synchronize();
  });
  example::print_time(version, ms, how);

  std::vector<int> sum(n);
  d.device.copy(d.sum, sum);
  for (std::size_t i = 0; i < n; ++i) {
    if (sum[i] == (gain + right_gain) * static_cast<int>(i)) continue;
    std::fprintf(stderr, "%s, %s: element %zu is wrong\n", version, how, i);
    return false;
  }
  return true;
}

bool compare() {
  Diamond diamond{braid::Device::best()};
  example::print_device(diamond.device);
  std::printf("Work     %d launches of a diamond of four kernels\n", launches);
  bool agree = true;
#ifdef __CUDACC__
  if (diamond.device.is_gpu()) agree = run_plainly(diamond);
#endif
  return run_with_braid(diamond) && agree;
}

}  // namespace

int main(int argc, char** /*argv*/) { return example::exit_status("graphs_by_hand", argc, compare); }
