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

  bool agree = true;
  const auto compare = [&](const char* version, const char* how, const auto& advance) {
    std::vector<float> result(size.cells());
    heat::load(domain, start);
    advance(pairs);
    heat::store(domain, result);
    agree = agree && result == expected;
    example::print_time(version, example::median_ms([&] { advance(pairs); }), how);
  };
  compare("Plain", "one stream", [&](int count) { heat::advance(domain, count); });
  compare("By hand", "streams, events and priorities", heat::by_hand(domain, {}));
  compare("Captured", "the same as a graph", heat::by_hand(domain, {.graph = true}));

  std::vector<float> result(size.cells());
  braid::Flow flow{gpu};
  heat::load(flow, domain, start);
  heat::advance(flow, domain, pairs);
  heat::store(flow, domain, result);
  flow.wait();
  const double ms = example::median_ms([&] {
    heat::advance(flow, domain, pairs);
    flow.wait();
  });
  example::print_time("braid", ms, "the same kernels, with their boxes declared");
  example::print_stats(flow.stats());
  return agree && result == expected;
}

}  // namespace

int main(int argc, char** /*argv*/) { return example::exit_status("heat", argc, versions_agree); }
