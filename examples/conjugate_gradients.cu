// Solves a sparse system by conjugate gradients. The device itself decides when it has converged,
// so the host submits once and waits once, however many iterations that takes.
#include <array>
#include <braid/braid.hpp>
#include <braid/reduce.hpp>
#include <cstdio>
#include <vector>

#include "comparison.hpp"
#include "problems/conjugate_gradients.hpp"
#ifdef __CUDACC__
#include "by_hand/conjugate_gradients.hpp"
#include "plain/conjugate_gradients.hpp"
#endif

namespace {

using namespace example::gradients;
using braid::in, braid::inout, braid::out;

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

// The rest is the comparison.

example::Verdict judge(const Poisson& problem, const System& s) {
  std::vector<double> x(s.n);
  Progress progress{};
  s.device.copy(s.x, x);
  s.device.copy(s.progress, braid::Span{&progress, 1});
  const double residual = problem.residual(x);
  std::array<char, 64> note{};
  std::snprintf(note.data(), note.size(), "%d iterations, residual %.1e", progress.iterations, residual);
  // The solver's running residual drifts a little from the true one.
  return {residual <= 2 * tolerance, note.data()};
}

bool compare() {
  constexpr int side = 96;
  const Poisson problem{side};
  const braid::Device device = braid::Device::best();
  example::print_device(device);
  std::printf("System   Poisson's equation on a %d by %d grid, by conjugate gradients\n", side, side);

  System s = problem.upload(device);
  braid::Flow flow{device};
  std::vector<example::Version> versions;
#ifdef __CUDACC__
  if (device.is_gpu()) {
    versions.push_back(plain(s));
    add_by_hand(versions, s);
  }
#endif
  versions.push_back({example::Written::with_braid, "repeat_until", [&] { solve(flow, s); }});

  const example::Trial trial{[&] { example::spoil(device, 0xff, s.x, s.r, s.p, s.q, s.pq, s.rr, s.progress, s.stop); },
                             [&] { return judge(problem, s); }};
  const bool solved = example::compare_versions(versions, example::shortened_on_host(device, trial));
  example::print_stats(flow.stats());
  return solved;
}

}  // namespace

int main(int argc, char** /*argv*/) { return example::exit_status("conjugate_gradients", argc, compare); }
