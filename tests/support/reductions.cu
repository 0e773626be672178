#include <braid/reduce.hpp>

#include "support/steps.hpp"

namespace braid::test {
namespace {

struct Mix {
  BRAID_HOST_DEVICE Word operator()(std::size_t i, const Word* x, Word salt) const { return mixed(x[i], salt); }
};

}  // namespace

void sum_and_largest_mix(Flow& flow, Span<const Word> x, Word salt, Span<unsigned long long> sum, Span<Word> largest) {
  reduce(flow, out(sum), Sum{}, 100, in(x));
  reduce_each(flow, out(largest), Max{}, 0, x.size(), Mix{}, in(x), salt);
}

}  // namespace braid::test
