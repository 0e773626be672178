// Solves a sparse system by conjugate gradients. The device itself decides when it has converged,
// so the host submits once and waits once, however many iterations that takes.
#include <braid/braid.hpp>
#include <braid/reduce.hpp>
#include <cmath>
#include <cstdio>
#include <vector>

#include "comparison.hpp"

namespace {

using braid::Buffer, braid::in, braid::inout, braid::out;

/// The residual's norm at which to stop, as a share of the right-hand side's.
constexpr double tolerance = 1e-8;
constexpr int max_iterations = 5000;

/// `rr` is the residual's squared norm, and `goal` the value that it must reach.
struct Progress {
  double rr;
  double goal;
  int iterations;
};

/// A x = b, with A symmetric, positive definite and in compressed sparse rows; and the solver's own vectors.
struct System {
  braid::Device device;
  std::size_t n;
  std::size_t entries;
  Buffer<int> starts{device, n + 1}, columns{device, entries};
  Buffer<double> values{device, entries}, b{device, n}, x{device, n};
  Buffer<double> r{device, n}, p{device, n}, q{device, n}, pq{device, 1}, rr{device, 1};
  Buffer<Progress> progress{device, 1};
  Buffer<int> stop{device, 1};
};

struct Product {
  BRAID_HOST_DEVICE double operator()(std::size_t i, const double* u, const double* v) const { return u[i] * v[i]; }
};

struct Begin {
  BRAID_HOST_DEVICE void operator()(std::size_t /*i*/, const double* rr, Progress* progress, int* stop) const {
    *progress = {*rr, *rr * tolerance * tolerance, 0};
    *stop = *rr > 0 ? 0 : 1;
  }
};

struct Multiply {
  BRAID_HOST_DEVICE void operator()(std::size_t row, const int* starts, const int* columns, const double* values,
                                    const double* p, double* q) const {
    double sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * p[columns[k]];
    q[row] = sum;
  }
};

struct Advance {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const Progress* progress, const double* pq, const double* p,
                                    const double* q, double* x, double* r) const {
    const double alpha = progress->rr / *pq;
    x[i] += alpha * p[i];
    r[i] -= alpha * q[i];
  }
};

struct Turn {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const Progress* progress, const double* rr, const double* r,
                                    double* p) const {
    p[i] = r[i] + (*rr / progress->rr * p[i]);
  }
};

struct Judge {
  BRAID_HOST_DEVICE void operator()(std::size_t /*i*/, const double* rr, Progress* progress, int* stop) const {
    progress->rr = *rr;
    ++progress->iterations;
    *stop = *rr > progress->goal ? 0 : 1;  // a NaN stops it too
  }
};

void solve(braid::Flow& flow, System& s) {
  const auto dot = [&](Buffer<double>& result, const Buffer<double>& u, const Buffer<double>& v) {
    braid::reduce_each(flow, out(result), braid::Sum{}, 0, s.n, Product{}, in(u), in(v));
  };
  flow.fill(s.x, 0);
  flow.copy(s.b, s.r);
  flow.copy(s.b, s.p);
  dot(s.rr, s.r, s.r);
  flow.for_each(1, Begin{}, in(s.rr), out(s.progress), out(s.stop));
  flow.repeat_until(s.stop, max_iterations, [&] {
    flow.for_each(s.n, Multiply{}, in(s.starts), in(s.columns), in(s.values), in(s.p), out(s.q));
    dot(s.pq, s.p, s.q);
    flow.for_each(s.n, Advance{}, in(s.progress), in(s.pq), in(s.p), in(s.q), inout(s.x), inout(s.r));
    dot(s.rr, s.r, s.r);
    flow.for_each(s.n, Turn{}, in(s.progress), in(s.rr), in(s.r), inout(s.p));
    flow.for_each(1, Judge{}, in(s.rr), inout(s.progress), out(s.stop));
  });
  flow.wait();
}

// The rest is the plain version, and the comparison.

#ifdef __CUDACC__
using example::check, example::launch_each;

struct ProductOf {
  const double* u;
  const double* v;
  __host__ __device__ double operator()(std::size_t i) const { return u[i] * v[i]; }
};

/// The same kernels in one stream, with the flag read back after each iteration.
double time_plain_cuda(System& s) {
  const braid::Stream owner{s.device};
  cudaStream_t stream = owner.native();
  braid::PinnedBuffer<int> stop{s.device, 1};

  std::size_t scratch_bytes = 0;
  const auto dot = [&](void* scratch, Buffer<double>& result, const Buffer<double>& u, const Buffer<double>& v) {
    check(cub::DeviceReduce::TransformReduce(scratch, scratch_bytes, thrust::counting_iterator<std::size_t>{0},
                                             result.data(), s.n, braid::Sum{}, ProductOf{u.data(), v.data()}, 0.0,
                                             stream));
  };
  dot(nullptr, s.rr, s.r, s.r);  // only sets the size
  Buffer<std::byte> scratch{s.device, scratch_bytes};

  const auto has_stopped = [&] {
    check(cudaMemcpyAsync(stop.data(), s.stop.data(), sizeof(int), cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    return stop[0] != 0;
  };
  return example::median_ms([&] {
    const std::size_t bytes = s.n * sizeof(double);
    check(cudaMemsetAsync(s.x.data(), 0, bytes, stream));
    check(cudaMemcpyAsync(s.r.data(), s.b.data(), bytes, cudaMemcpyDeviceToDevice, stream));
    check(cudaMemcpyAsync(s.p.data(), s.b.data(), bytes, cudaMemcpyDeviceToDevice, stream));
    dot(scratch.data(), s.rr, s.r, s.r);
    launch_each(stream, 1, Begin{}, s.rr.data(), s.progress.data(), s.stop.data());
    for (int i = 0; !has_stopped() && i < max_iterations; ++i) {
      launch_each(stream, s.n, Multiply{}, s.starts.data(), s.columns.data(), s.values.data(), s.p.data(), s.q.data());
      dot(scratch.data(), s.pq, s.p, s.q);
      launch_each(stream, s.n, Advance{}, s.progress.data(), s.pq.data(), s.p.data(), s.q.data(), s.x.data(),
                  s.r.data());
      dot(scratch.data(), s.rr, s.r, s.r);
      launch_each(stream, s.n, Turn{}, s.progress.data(), s.rr.data(), s.r.data(), s.p.data());
      launch_each(stream, 1, Judge{}, s.rr.data(), s.progress.data(), s.stop.data());
    }
  });
}
#endif

/// Poisson's equation on a square grid with a zero border.
struct Poisson {
  explicit Poisson(int side) {
    const auto add = [&](int column, double value) {
      columns.push_back(column);
      values.push_back(value);
    };
    for (int row = 0; row < side * side; ++row) {
      if (row >= side) add(row - side, -1);
      if (row % side > 0) add(row - 1, -1);
      add(row, 4);
      if (row % side < side - 1) add(row + 1, -1);
      if (row + side < side * side) add(row + side, -1);
      starts.push_back(static_cast<int>(columns.size()));
      b.push_back(1 + std::sin(row));
    }
  }

  [[nodiscard]] System upload(braid::Device device) const {
    System s{device, b.size(), values.size()};
    device.copy(starts, s.starts);
    device.copy(columns, s.columns);
    device.copy(values, s.values);
    device.copy(b, s.b);
    return s;
  }

  /// The norm of b - A x as a share of b's, worked out on the CPU.
  [[nodiscard]] double residual(const std::vector<double>& x) const {
    double rr = 0;
    double bb = 0;
    for (std::size_t row = 0; row < b.size(); ++row) {
      double r = b[row];
      for (int k = starts[row]; k < starts[row + 1]; ++k) r -= values[k] * x[columns[k]];
      rr += r * r;
      bb += b[row] * b[row];
    }
    return std::sqrt(rr / bb);
  }

  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<double> values;
  std::vector<double> b;
};

/// Prints one version's line, and says whether it solved the problem.
bool report(const char* version, double ms, const Poisson& problem, const System& s) {
  std::vector<double> x(s.n);
  Progress progress{};
  s.device.copy(s.x, x);
  s.device.copy(s.progress, braid::Span{&progress, 1});
  const double residual = problem.residual(x);
  std::printf("%-8s %9.3f ms (%d iterations, residual %.1e)\n", version, ms, progress.iterations, residual);
  // The solver's running residual drifts a little from the true one.
  return residual <= 2 * tolerance;
}

bool compare() {
  constexpr int side = 96;
  const Poisson problem{side};
  const braid::Device device = braid::Device::best();
  example::print_device(device);
  std::printf("System   Poisson's equation on a %d by %d grid, by conjugate gradients\n", side, side);

  bool solved = true;
#ifdef __CUDACC__
  if (device.is_gpu()) {
    System plain = problem.upload(device);
    solved = report("CUDA", time_plain_cuda(plain), problem, plain);
  }
#endif
  System system = problem.upload(device);
  braid::Flow flow{device};
  solved = report("braid", example::median_ms([&] { solve(flow, system); }), problem, system) && solved;
  example::print_stats(flow.stats());
  return solved;
}

}  // namespace

int main(int argc, char** /*argv*/) { return example::exit_status("conjugate_gradients", argc, compare); }
