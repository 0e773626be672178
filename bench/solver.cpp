// A step of the stencil solver in examples/heat, with braid and tuned by hand.
#include <fmt/format.h>

#include <algorithm>
#include <braid/braid.hpp>

#include "groups.hpp"
#include "heat/reference.hpp"
#include "heat/versions.hpp"
#include "measure.hpp"

namespace braid::bench {
namespace {

constexpr int runs = 7;
/// Larger grids would keep the CPU's reference busy for longer than the whole group takes.
constexpr int largest_side_on_cpu = 64;

void add_every_tuning(std::vector<Variant>& variants, const heat::Domain& domain, int pairs, bool graph) {
  for (const bool streams_for_each : {false, true}) {
    for (const bool priorities : {false, true}) {
      for (const bool copy_kernel : {false, true}) {
        const auto advance = heat::by_hand(domain, {streams_for_each, priorities, copy_kernel, graph});
        variants.push_back({fmt::format("{}: {} streams, {}{}", graph ? "captured" : "by hand",
                                        streams_for_each ? 2 * domain.parts().size() : 2,
                                        copy_kernel ? "copy kernel" : "2D copies", priorities ? ", priorities" : ""),
                            [advance, pairs] { advance(pairs); }});
      }
    }
  }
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

  Flow flow{gpu};
  std::vector<Variant> variants{{"plain: one stream", [&] { heat::advance(domain, pairs); }}};
  add_every_tuning(variants, domain, pairs, false);
  add_every_tuning(variants, domain, pairs, true);
  variants.push_back({"braid", [&] {
                        heat::advance(flow, domain, pairs);
                        flow.wait();
                      }});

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
  const GraphStats stats = flow.stats();
  return {fmt::format("Heat diffusion in {0} x {0} x {0} cells, 4 subdomains", side),
          "us a step",
          times,
          {{"braid / the best on streams", best(times, "braid") / on_streams, Bound::at_most, 1.05},
           {"braid / the best captured", best(times, "braid") / best(times, "captured"), Bound::at_most, 1.05}},
          {fmt::format("Each result equals {}.", on_cpu ? "the CPU's" : "the plain solver's"),
           fmt::format("braid's batches: {} replayed ({} patched), {} built, {} on streams.", stats.replayed,
                       stats.patched, stats.built, stats.on_streams)}};
}

}  // namespace

void solver(const Context& context) {
  context.report(cube(64, 100));
  context.report(cube(256, 50));
  context.report(cube(512, 15));
}

}  // namespace braid::bench
