#include "measure.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <optional>
#include <random>
#include <utility>

#include "base/wakeup.hpp"

namespace braid::bench {
namespace {

/// braid's threads spin for a while after their work. They must neither slow the next variant nor
/// spare braid the cost of waking them.
void let_threads_sleep() {
  const auto until = std::chrono::steady_clock::now() + (detail::spin_time * 3 / 2);
  while (std::chrono::steady_clock::now() < until) detail::relax();
}

void warm_up_and_check(const std::vector<Variant>& variants, const Protocol& protocol) {
  for (const Variant& variant : variants) {
    const bool checked = variant.has_result && protocol.is_right;
    for (int call = 0; call <= protocol.extra_warm_ups; ++call) {
      if (protocol.before_each) protocol.before_each();
      if (checked) protocol.reset();
      variant.run();
    }
    if (checked && !protocol.is_right()) throw WrongResult{variant.name + " gave a wrong result"};
  }
}

double time_of(const Variant& variant, const Protocol& protocol) {
  const double seconds = seconds_of([&] {
    for (int call = 0; call < protocol.calls; ++call) variant.run();
  });
  return seconds * protocol.scale / protocol.calls;
}

}  // namespace

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

Measurement summarise(std::string name, std::vector<double> values) {
  std::ranges::sort(values);
  const std::size_t count = values.size();
  return {.name = std::move(name),
          .median = values[count / 2],
          .min = values.front(),
          .max = values.back(),
          .runs = static_cast<int>(count),
          .spread = values[count * 3 / 4] - values[count / 4]};
}

void in_turn(std::size_t count, int rounds, const std::function<void(std::size_t index, int round)>& visit) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  static std::mt19937 random{1};
  for (int round = 0; round < rounds; ++round) {
    std::ranges::shuffle(order, random);
    for (const std::size_t index : order) visit(index, round);
  }
}

std::vector<Measurement> measure(const std::vector<Variant>& variants, const Protocol& protocol) {
  warm_up_and_check(variants, protocol);
  std::vector<std::vector<double>> samples(variants.size());
  in_turn(variants.size(), protocol.runs, [&](std::size_t i, int /*round*/) {
    if (protocol.before_each) protocol.before_each();
    let_threads_sleep();
    samples[i].push_back(time_of(variants[i], protocol));
  });

  std::vector<Measurement> measurements(variants.size());
  for (std::size_t i = 0; i < variants.size(); ++i) measurements[i] = summarise(variants[i].name, samples[i]);
  return measurements;
}

std::vector<Measurement> measure_in_pairs(const std::vector<Variant>& variants, const Protocol& protocol) {
  constexpr int min_turns = 3;
  constexpr double enough_seconds = 0.5;
  warm_up_and_check(variants, protocol);
  const std::size_t count = variants.size();
  std::vector<std::vector<double>> warm(count);
  std::vector<std::vector<double>> cold(count);
  // The order is fixed, so that a cold run never follows its own variant.
  for (int turn = 0; turn < protocol.runs; ++turn) {
    for (std::size_t i = 0; i < count; ++i) {
      if (turn >= min_turns && std::reduce(warm[i].begin(), warm[i].end()) > enough_seconds * protocol.scale) continue;
      for (std::vector<double>* samples : {&cold[i], &warm[i]}) {
        protocol.reset();
        samples->push_back(time_of(variants[i], protocol));
      }
    }
  }

  std::vector<Measurement> measurements(2 * count);
  for (std::size_t i = 0; i < count; ++i) {
    measurements[i] = summarise(variants[i].name, warm[i]);
    measurements[count + i] = summarise("cold: " + variants[i].name, cold[i]);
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
