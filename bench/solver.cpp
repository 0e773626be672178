// A step of the stencil solver in examples/heat, with braid and tuned by hand.
#include <fmt/format.h>

#include <algorithm>
#include <braid/braid.hpp>
#include <string>
#include <utility>

#include "groups.hpp"
#include "heat/reference.hpp"
#include "heat/versions.hpp"
#include "measure.hpp"

namespace braid::bench {
namespace {

constexpr int runs = 7;
/// Larger grids would keep the CPU's reference busy for longer than the whole group takes.
constexpr int largest_side_on_cpu = 64;

/// Two streams without priorities never win. Interiors go first only beside the copy kernel, to keep the sweep short.
void add_tunings(std::vector<Variant>& variants, const heat::Domain& domain, int pairs, bool graph) {
  for (const auto& [streams_for_each, priorities] : {std::pair{false, true}, {true, false}, {true, true}}) {
    for (const auto& [copy_kernel, interiors_first] : {std::pair{false, false}, {true, false}, {true, true}}) {
      const heat::Tuning tuning{streams_for_each, priorities, copy_kernel, interiors_first, graph};
      variants.push_back(
          {heat::describe(tuning, domain), [advance = heat::by_hand(domain, tuning), pairs] { advance(pairs); }});
    }
  }
}

std::string batches_of(const std::string& name, const Flow& flow) {
  const GraphStats stats = flow.stats();
  return fmt::format("{}: {} batches replayed ({} patched), {} built, {} on streams.", name, stats.replayed,
                     stats.patched, stats.built, stats.on_streams);
}

Case cube(int side, int pairs) {
  const Device gpu = Device::gpu();
  const heat::Size size{side, side, side};
  const heat::Domain domain{size, 2, 2};
  const std::vector<float> start = heat::rough_start(size);
  std::vector<float> result(size.cells());
  std::vector<float> expected(size.cells());
  const bool on_cpu = side <= largest_side_on_cpu;
  if (on_cpu) {
    expected = heat::reference(size, start, 2 * pairs);
  } else {
    heat::load(domain, start);
    heat::advance(domain, pairs);
    heat::store(domain, expected);
  }

  const std::string each_step = "braid, a submit for each step";
  const std::string kept_pair = "braid, a pair replayed";
  Flow flow{gpu};
  Flow replaying{gpu};
  std::vector<Variant> variants{{"plain: one stream", [&] { heat::advance(domain, pairs); }}};
  add_tunings(variants, domain, pairs, false);
  add_tunings(variants, domain, pairs, true);
  variants.push_back({each_step, [&] {
                        heat::advance(flow, domain, pairs);
                        flow.wait();
                      }});
  variants.push_back({kept_pair, [advance = heat::replayed(replaying, domain), pairs] { advance(pairs); }});

  Flow checker{gpu};
  const auto reset = [&] {
    heat::load(checker, domain, start);
    checker.wait();
  };
  const auto is_right = [&] {
    heat::store(checker, domain, result);
    checker.wait();
    return result == expected;
  };
  const std::vector<Measurement> times = measure(variants, {runs, 1e6 / (2 * pairs), reset, is_right});

  // Where launches are the limit, the fewest launches may win, and an expert would then keep one stream.
  const double on_streams = std::min(best(times, "by hand"), best(times, "plain"));
  return {
      fmt::format("Heat diffusion in {0} x {0} x {0} cells, 4 subdomains", side),
      "us a step",
      times,
      {{each_step + " / the best on streams", best(times, each_step) / on_streams, Bound::at_most, 1.05},
       {kept_pair + " / the best on streams", best(times, kept_pair) / on_streams, Bound::at_most, 1.05},
       {kept_pair + " / the best captured", best(times, kept_pair) / best(times, "captured"), Bound::at_most, 1.05}},
      {fmt::format("Each result equals {}.", on_cpu ? "the CPU's" : "the plain solver's"), batches_of(each_step, flow),
       batches_of(kept_pair, replaying)}};
}

}  // namespace

void solver(const Context& context) {
  context.report(cube(64, 80));
  context.report(cube(256, 40));
  context.report(cube(512, 12));
}

}  // namespace braid::bench
