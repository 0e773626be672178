// Two cuBLAS products that a flow runs side by side, and a third that needs both.
//
// Steps that may overlap must not share a cuBLAS handle; `blas.hpp` shows how to declare one.
#include <algorithm>
#include <braid/braid.hpp>
#include <cmath>
#include <vector>

#include "blas.hpp"
#include "by_hand/two_products.hpp"
#include "comparison.hpp"
#include "plain/two_products.hpp"
#include "problems/two_products.hpp"

namespace {

using namespace example::products;

void multiply(braid::Flow& flow, example::Blas& first, example::Blas& second, Matrices& m) {
  flow.copy(m.a, m.x);
  flow.copy(m.b, m.y);
  first.multiply(flow, square, m.x, m.y, m.xy);
  second.multiply(flow, square, m.y, m.x, m.yx);
  first.multiply(flow, square, m.xy, m.yx, m.both);
  flow.copy(m.both, m.result);
  flow.wait();
}

// The rest is the comparison.

bool compare() {
  const braid::Device gpu = braid::Device::gpu();
  example::print_device(gpu);
  Matrices m{gpu};
  const std::vector<float> expected = on_cpu(on_cpu(m.a, m.b), on_cpu(m.b, m.a));
  example::Blas first{gpu};
  example::Blas second{gpu};
  braid::Flow flow{gpu};

  std::vector<example::Version> versions{plain(m)};
  add_by_hand(versions, m);
  versions.push_back({example::Written::with_braid, "one batch", [&] { multiply(flow, first, second, m); }});

  const auto reset = [&] {
    example::spoil(gpu, 0xff, m.x, m.y, m.xy, m.yx, m.both);
    std::fill(m.result.begin(), m.result.end(), NAN);
  };
  const auto judge = [&] { return example::Verdict{m.result == expected}; };
  // A run is short, so its time varies much.
  const bool agree = example::compare_versions(versions, {.reset = reset, .judge = judge, .rounds = 101});
  example::print_stats(flow.stats());
  return agree;
}

}  // namespace

int main(int argc, char** /*argv*/) { return example::exit_status("two_products", argc, compare); }
