// 1 GiB in and out, against the limit of the link and the best hand-written versions.
#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "by_hand.hpp"
#include "groups.hpp"
#include "kernels.hpp"
#include "tuning.hpp"

namespace braid::bench {
namespace {

constexpr int runs = 11;

std::vector<Variant> bounds(ByHand& pinned) {
  return {{"limit: both copies at once", [&] { pinned.both_copies_at_once(); }, false},
          {"limit: kernel alone", [&] { pinned.kernel_alone(); }, false}};
}

double limit_of(const std::vector<Measurement>& times) {
  return std::max(best(times, "limit: both"), best(times, "limit: kernel"));
}

/// The rounds that make the kernel take as long as the copies.
int balanced_rounds(ByHand& by_hand) {
  constexpr int trial = 2000;
  by_hand.set_rounds(trial);
  const std::vector<Measurement> times = measure(bounds(by_hand), {.runs = 5});
  return static_cast<int>(trial * best(times, "limit: both") / best(times, "limit: kernel"));
}

}  // namespace

void pinned_memory(const Context& context) {
  const Signal signal{HostMemory::pinned, gibibyte};
  ByHand by_hand{signal, 1};
  by_hand.serial();
  const int balanced = balanced_rounds(by_hand);
  for (const auto& [weight, count] : {std::pair{"light", 1}, {"balanced", balanced}, {"heavy", 3 * balanced}}) {
    if (std::getenv("SWEEP_PINNED") && count > balanced) break;
    const int rounds = count;
    by_hand.set_rounds(rounds);
    std::vector<Variant> variants = bounds(by_hand);
    variants.push_back({"serial", [&] { by_hand.serial(); }});
    for (std::size_t size = 4; size <= 64; size *= 2) {
      const std::size_t bytes = size * mebibyte;
      variants.push_back({fmt::format("by hand: depth-first, {} MiB", size), [&, bytes] { by_hand.depth_first(bytes); }});
      variants.push_back({fmt::format("by hand: breadth-first, {} MiB", size), [&, bytes] { by_hand.breadth_first(bytes); }});
      variants.push_back({fmt::format("by hand: a stream a stage, {} MiB", size), [&, bytes] { by_hand.stream_per_stage(bytes); }});
    }
    variants.push_back({"braid", [&] { churn_with_braid(signal.input(), signal.output(), rounds); }});
    add_tuning(variants, signal, rounds, "SWEEP_PINNED");

    const std::vector<Measurement> times = measure(variants, signal.protocol(runs, rounds));
    context.report({fmt::format("1 GiB pinned, {} kernel", weight), "ms", times,
                    {{"braid / limit", best(times, "braid") / limit_of(times), Bound::at_most, 1.05},
                     {"braid / best by hand", best(times, "braid") / best(times, "by hand"), Bound::at_most, 1.02}}});
  }
}

void ordinary_memory(const Context& context) {
  const Signal pinned_signal{HostMemory::pinned, gibibyte};
  const Signal signal{HostMemory::ordinary, gibibyte};
  ByHand pinned{pinned_signal, 1};
  ByHand ordinary{signal, 1};
  pinned.serial();

  std::vector<Variant> variants = bounds(pinned);
  variants.push_back({"serial", [&] { ordinary.serial(); }});
  std::list<StagedByHand> staged;
  for (const std::size_t size : {1, 2}) {
    for (const bool streaming : {false, true}) {
      StagedByHand& each = staged.emplace_back(signal, 1, size * mebibyte, streaming);
      variants.push_back({fmt::format("by hand: {} MiB slots, {}", size, streaming ? "streaming stores" : "memcpy"), [&each] { each.run(); }});
    }
  }
  variants.push_back({"braid", [&] { churn_with_braid(signal.input(), signal.output(), 1); }});
  add_tuning(variants, signal, 1, "SWEEP_ORDINARY");

  const std::vector<Measurement> times = measure(variants, signal.protocol(runs, 1));
  const double braid = best(times, "braid");
  context.report({"1 GiB of ordinary memory, light kernel", "ms", times,
                  {{"limit / braid", limit_of(times) / braid, Bound::at_least, 0.75},
                   {"serial / braid", best(times, "serial") / braid, Bound::at_least, 7},
                   {"braid / best by hand", braid / best(times, "by hand"), Bound::at_most, 1.02}}});
}

}  // namespace braid::bench
