// A stencil solver in plain CUDA, moved to braid without touching its kernels, beside a version tuned by hand.
#include <braid/braid.hpp>
#include <cstdio>
#include <vector>

#include "comparison.hpp"
#include "reference.hpp"
#include "versions.hpp"

namespace {

/// The subdomains differ in size, and those in the middle have three neighbours.
constexpr heat::Size size{150, 131, 100};
constexpr int parts_in_y = 2;
constexpr int parts_in_z = 3;
constexpr int pairs = 25;

bool versions_agree() {
  const braid::Device gpu = braid::Device::gpu();
  const heat::Domain domain{size, parts_in_y, parts_in_z};
  const std::vector<float> start = heat::rough_start(size);
  const std::vector<float> expected = heat::reference(size, start, 2 * pairs);
  example::print_device(gpu);
  std::printf("Problem  %d by %d by %d cells in %zu subdomains, %d steps\n", size.width, size.height, size.depth,
              domain.parts().size(), 2 * pairs);

  using example::Written;
  std::vector<example::Version> versions{{Written::plainly, "one stream", [&] { heat::advance(domain, pairs); }}};
  for (const bool graph : {false, true}) {
    for (const heat::Tuning tuning : {heat::Tuning{.streams_for_each = false, .graph = graph},
                                      {.graph = graph},
                                      {.priorities = false, .interiors_first = true, .graph = graph}}) {
      versions.push_back({Written::by_hand, heat::describe(tuning, domain),
                          [advance = heat::by_hand(domain, tuning)] { advance(pairs); }});
    }
  }
  braid::Flow flow{gpu};
  braid::Flow replaying{gpu};
  versions.push_back({Written::with_braid, "a submit for each step", [&] {
                        heat::advance(flow, domain, pairs);
                        flow.wait();
                      }});
  versions.push_back({Written::with_braid, "a pair of steps kept, and replayed",
                      [advance = heat::replayed(replaying, domain)] { advance(pairs); }});

  braid::Flow checker{gpu};
  const auto reset = [&] {
    heat::load(checker, domain, start);
    checker.wait();
  };
  const auto judge = [&] {
    std::vector<float> result(size.cells());
    heat::store(checker, domain, result);
    checker.wait();
    return example::Verdict{result == expected};
  };
  const bool agree = example::compare_versions(versions, {reset, judge});
  example::print_stats(flow.stats());
  return agree;
}

}  // namespace

int main(int argc, char** /*argv*/) { return example::exit_status("heat", argc, versions_agree); }
