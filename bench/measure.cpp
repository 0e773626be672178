#include "measure.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <optional>
#include <random>

#include "device/wakeup.hpp"

namespace braid::bench {
namespace {

/// braid's threads spin for a while after their work. They must neither slow the next variant nor
/// spare braid the cost of waking them.
void let_threads_sleep() {
  const auto until = std::chrono::steady_clock::now() + (detail::spin_time * 3 / 2);
  while (std::chrono::steady_clock::now() < until) detail::relax();
}

}  // namespace

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

std::vector<Measurement> measure(const std::vector<Variant>& variants, const Protocol& protocol) {
  for (const Variant& variant : variants) {
    const bool checked = variant.has_result && protocol.is_right;
    if (protocol.before_each) protocol.before_each();
    if (checked) protocol.reset();
    variant.run();
    if (checked && !protocol.is_right()) throw WrongResult{variant.name + " gave a wrong result"};
  }

  // The order changes, so that no variant always inherits the same one's caches and clocks.
  std::vector<std::size_t> order(variants.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random{1};
  std::vector<std::vector<double>> samples(variants.size());
  for (int run = 0; run < protocol.runs; ++run) {
    std::ranges::shuffle(order, random);
    for (const std::size_t i : order) {
      if (protocol.before_each) protocol.before_each();
      let_threads_sleep();
      const double seconds = seconds_of([&] {
        for (int call = 0; call < protocol.calls; ++call) variants[i].run();
      });
      samples[i].push_back(seconds * protocol.scale / protocol.calls);
    }
  }

  std::vector<Measurement> measurements;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    std::vector<double>& times = samples[i];
    std::ranges::sort(times);
    measurements.push_back({variants[i].name, times[times.size() / 2], times.front(), times.back(), protocol.runs});
  }
  return measurements;
}

std::vector<Measurement> measure_back_to_back(const std::vector<Issued>& variants, Protocol protocol) {
  std::vector<Measurement> all;
  const double scale = protocol.scale;
  for (const int times : {10, 1}) {
    std::vector<Variant> whole;
    for (const Issued& each : variants) {
      const auto run = [&each, times] {
        for (int time = 0; time < times; ++time) each.issue();
        each.wait();
      };
      whole.push_back({times == 1 ? "once: " + each.name : each.name, run, each.has_result});
    }
    protocol.scale = scale / times;
    std::ranges::move(measure(whole, protocol), std::back_inserter(all));
  }
  return all;
}

double best(const std::vector<Measurement>& measurements, const std::string& prefix) {
  std::optional<double> least;
  for (const Measurement& each : measurements) {
    if (each.name.starts_with(prefix)) least = std::min(each.median, least.value_or(each.median));
  }
  if (!least) throw std::logic_error{"no measurement is called " + prefix};
  return *least;
}

}  // namespace braid::bench
