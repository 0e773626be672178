// The stencil solver of examples/heat: a step on cubes of three sizes, and the example's own problem.
#include <fmt/format.h>

#include <algorithm>
#include <braid/braid.hpp>
#include <string>
#include <utility>

#include "baselines/heat.hpp"
#include "example_case.hpp"
#include "groups.hpp"
#include "heat/reference.hpp"
#include "heat/with_braid.hpp"
#include "measure.hpp"

namespace braid::bench {
namespace {

namespace in_cuda = baseline::heat;

constexpr int solver_runs = 7;
/// Larger grids would keep the CPU's reference busy for longer than the whole group takes.
constexpr int largest_side_on_cpu = 64;

/// Two streams without priorities never win. Interiors go first only beside the copy kernel, to keep the sweep short.
void add_tunings(std::vector<Variant>& variants, const heat::Domain& domain, int pairs, bool graph) {
  for (const auto& [streams_for_each, priorities] : {std::pair{false, true}, {true, false}, {true, true}}) {
    for (const auto& [copy_kernel, interiors_first] : {std::pair{false, false}, {true, false}, {true, true}}) {
      const in_cuda::Tuning tuning{streams_for_each, priorities, copy_kernel, interiors_first, graph};
      variants.push_back({(graph ? "captured: " : "hand-tuned: ") + in_cuda::describe(tuning, domain),
                          [advance = in_cuda::hand_tuned(domain, tuning), pairs] { advance(pairs); }});
    }
  }
}

std::string batches_of(const std::string& name, const Flow& flow) {
  const GraphStats stats = flow.stats();
  return fmt::format("{}: {} batches replayed ({} patched), {} built, {} on streams.", name, stats.replayed,
                     stats.patched, stats.built, stats.on_streams);
}

const std::string each_step = "braid, a submit for each step";
const std::string kept_pair = "braid, a pair replayed";

void add_solver_flows(std::vector<Variant>& variants, Flow& flow, Flow& replaying, const heat::Domain& domain,
                      int pairs) {
  variants.push_back({each_step, [&flow, &domain, pairs] {
                        heat::advance(flow, domain, pairs);
                        flow.wait();
                      }});
  variants.push_back({kept_pair, [advance = heat::replayed(replaying, domain), pairs] { advance(pairs); }});
}

Protocol checked_by(Flow& checker, const heat::Domain& domain, const std::vector<float>& start,
                    const std::vector<float>& expected) {
  const auto reset = [&] {
    heat::load(checker, domain, start);
    checker.wait();
  };
  const auto is_right = [&, result = std::vector<float>(expected.size())]() mutable {
    heat::store(checker, domain, result);
    checker.wait();
    return result == expected;
  };
  return {.reset = reset, .is_right = is_right};
}

Case cube(int side, int pairs) {
  const Device gpu = Device::gpu();
  const heat::Size size{side, side, side};
  const heat::Domain domain{size, 2, 2};
  const std::vector<float> start = heat::rough_start(size);
  std::vector<float> expected(size.cells());
  const bool on_cpu = side <= largest_side_on_cpu;
  if (on_cpu) {
    expected = heat::reference(size, start, 2 * pairs);
  } else {
    in_cuda::load(domain, start);
    in_cuda::advance(domain, pairs);
    in_cuda::store(domain, expected);
  }

  Flow flow{gpu};
  Flow replaying{gpu};
  std::vector<Variant> variants{{"plain: one stream", [&] { in_cuda::advance(domain, pairs); }}};
  add_tunings(variants, domain, pairs, false);
  add_tunings(variants, domain, pairs, true);
  add_solver_flows(variants, flow, replaying, domain, pairs);

  Flow checker{gpu};
  Protocol protocol = checked_by(checker, domain, start, expected);
  protocol.runs = solver_runs;
  protocol.scale = 1e6 / (2 * pairs);
  const std::vector<Measurement> times = measure(variants, protocol);

  // Where launches are the limit, the fewest launches may win, and an expert would then keep one stream.
  const double on_streams = std::min(best(times, "hand-tuned"), best(times, "plain"));
  return {
      fmt::format("Heat diffusion in {0} x {0} x {0} cells, 4 subdomains", side),
      "us a time step",
      times,
      {{each_step + " / the best on streams", best(times, each_step) / on_streams, Bound::at_most, 1.05},
       {kept_pair + " / the best on streams", best(times, kept_pair) / on_streams, Bound::at_most, 1.05},
       {kept_pair + " / the best captured", best(times, kept_pair) / best(times, "captured"), Bound::at_most, 1.03}},
      {fmt::format("Each result equals {}.", on_cpu ? "the CPU's" : "the plain solver's"), batches_of(each_step, flow),
       batches_of(kept_pair, replaying)}};
}

}  // namespace

void solver(const Context& context) {
  context.report(cube(64, 80));
  context.report(cube(256, 40));
  context.report(cube(512, 12));
}

void heat_example(const Context& context) {
  constexpr int pairs = 25;
  const heat::Domain domain{heat::uneven_size, heat::uneven_parts_in_y, heat::uneven_parts_in_z};
  const std::vector<float> start = heat::rough_start(domain.size());
  const std::vector<float> expected = heat::reference(domain.size(), start, 2 * pairs);

  Flow flow{Device::gpu()};
  Flow replaying{Device::gpu()};
  std::vector<Variant> variants{{"plain: one stream", [&] { in_cuda::advance(domain, pairs); }}};
  for (const bool graph : {false, true}) {
    for (const in_cuda::Tuning tuning : {in_cuda::Tuning{.streams_for_each = false, .graph = graph},
                                         {.graph = graph},
                                         {.priorities = false, .interiors_first = true, .graph = graph}}) {
      variants.push_back({(graph ? "hand-tuned: a graph of " : "hand-tuned: ") + in_cuda::describe(tuning, domain),
                          [advance = in_cuda::hand_tuned(domain, tuning)] { advance(pairs); }});
    }
  }
  add_solver_flows(variants, flow, replaying, domain, pairs);

  Flow checker{Device::gpu()};
  const Protocol checks = checked_by(checker, domain, start, expected);
  Case result =
      example_case(context, "heat: 50 steps on 6 uneven subdomains", variants, {checks.reset, checks.is_right});
  result.notes.push_back(batches_of(each_step, flow));
  context.report(result);
}

}  // namespace braid::bench
