// The inference server of the examples, under its load.
#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "groups.hpp"
#include "measure.hpp"
#include "server/load.hpp"
#include "server/versions.hpp"

namespace braid::bench {
namespace {

using namespace example::server;
using namespace std::chrono_literals;

constexpr int noisy_rounds = 7;
constexpr int quiet_rounds = 5;
/// The versions that the targets compare get most of the time, for their 99th percentiles.
constexpr Load long_load{.time = 1200ms};
constexpr Load short_load{.time = 250ms};
constexpr Load quiet_load{.time = 250ms, .noisy = false};
/// Half of the noisy thread's schedule. A version that starved it would be spared its stalls.
constexpr double least_noise_rounds_a_second = 0.5 * (1s / noise_period);

struct Version {
  std::string name;
  Serve serve;
  Load load;
  std::vector<double> rates = {};
  std::vector<double> noise_rates = {};
  /// Of all rounds together.
  std::vector<double> latencies_us = {};
  std::vector<double> tails_us = {};
};

Serve with_braid(const FlowOptions& options) {
  return [options](const example::Network& network, Client& client) { serve_with_braid(network, client, options); };
}

Measurement over_rounds(const std::string& name, const std::vector<double>& values) {
  return {name, percentile(values, 50), std::ranges::min(values), std::ranges::max(values),
          static_cast<int>(values.size())};
}

/// Stops at the first load in which a call fails, and gives its errors.
std::vector<std::string> run_rounds(const Workload& workload, std::vector<Version>& versions, int rounds) {
  std::vector<Version*> order(versions.size());
  std::ranges::transform(versions, order.begin(), [](Version& version) { return &version; });
  std::mt19937 random{1};
  std::vector<std::string> failures;
  for (int round = 0; round < rounds && failures.empty(); ++round) {
    std::ranges::shuffle(order, random);
    for (Version* version : order) {
      version->load.seed = round;
      const Outcome outcome = run(workload, version->serve, version->load);
      for (const std::string& failure : outcome.failures) failures.push_back(version->name + ": " + failure);
      if (!failures.empty()) break;
      if (outcome.wrong_answers != 0) throw WrongResult{version->name + " gave a wrong answer"};
      const std::vector<double>& latencies = outcome.urgent_latencies_us;
      version->rates.push_back(outcome.requests_a_second);
      version->noise_rates.push_back(outcome.noise_rounds_a_second);
      version->tails_us.push_back(percentile(latencies, 99));
      version->latencies_us.insert(version->latencies_us.end(), latencies.begin(), latencies.end());
    }
  }
  return failures;
}

/// Each list of versions starts with the one by hand, and then braid.
double over_by_hand(const Case& result) { return result.measurements[1].median / result.measurements[0].median; }

Case noise(const std::vector<Version>& versions) {
  Case result{"Inference server: plain CUDA beside it", "rounds a second", {}, {}};
  for (const Version& version : versions) {
    result.measurements.push_back(over_rounds(version.name, version.noise_rates));
    result.targets.push_back(
        {version.name, result.measurements.back().median, Bound::at_least, least_noise_rounds_a_second});
  }
  result.notes.push_back(
      fmt::format("a round allocates, sets, synchronises and frees; one is due every {} ms", noise_period.count()));
  return result;
}

Case throughput(const std::string& title, const std::vector<Version>& versions) {
  Case result{title + ": seven busy threads", "requests a second", {}, {}};
  for (const Version& version : versions) result.measurements.push_back(over_rounds(version.name, version.rates));
  return result;
}

Case median_latency(const std::string& title, const std::vector<Version>& versions) {
  Case result{title + ": the urgent thread's median latency", "us", {}, {}};
  for (const Version& version : versions)
    result.measurements.push_back({version.name, percentile(version.latencies_us, 50)});
  return result;
}

Case tail_latency(const std::string& title, const std::vector<Version>& versions) {
  Case result{title + ": the urgent thread's 99th-percentile latency", "us", {}, {}};
  for (const Version& version : versions) {
    result.measurements.push_back({version.name, percentile(version.latencies_us, 99)});
    result.notes.push_back(fmt::format("{}: of {} requests; {:.0f} to {:.0f} in single rounds", version.name,
                                       version.latencies_us.size(), std::ranges::min(version.tails_us),
                                       std::ranges::max(version.tails_us)));
  }
  result.targets.push_back({"braid / by hand", over_by_hand(result), Bound::at_most, 1.1});
  return result;
}

}  // namespace

void server(const Context& context) {
  const std::string no_priority = "braid: no priority";
  std::vector<Version> noisy{{"by hand", serve_by_hand, long_load},
                             {"braid", with_braid(one_stream), long_load},
                             {"braid: default streams and mode", with_braid({}), short_load},
                             {no_priority, with_braid(one_stream), {.time = short_load.time, .urgent_priority = 0}},
                             {"plain: one request at a time", serve_plainly, short_load}};
  std::vector<Version> quiet{{"by hand", serve_by_hand, quiet_load}, {"braid", with_braid(one_stream), quiet_load}};
  const Workload workload = make_workload(Device::gpu());
  std::vector<std::string> failures = run_rounds(workload, noisy, noisy_rounds);
  if (failures.empty()) failures = run_rounds(workload, quiet, quiet_rounds);

  const Target calls{"threads in which a call failed", static_cast<double>(failures.size()), Bound::at_most, 0};
  if (!calls.met()) return context.report({"Inference server: failed calls", "threads", {}, {calls}, failures});
  Case beside = noise(noisy);
  beside.targets.push_back(calls);

  const std::string title = "Inference server";
  Case rate = throughput(title, noisy);
  rate.targets.push_back({"braid / by hand", over_by_hand(rate), Bound::at_least, 0.95});
  Case median = median_latency(title, noisy);
  // A limit of 1 would be met half the time by a priority that did nothing.
  median.targets.push_back({"braid / with no priority",
                            median.measurements[1].median / best(median.measurements, no_priority), Bound::at_most,
                            0.9});
  for (const Case& result : {beside, rate, median, tail_latency(title, noisy)}) context.report(result);

  const std::string quiet_title = "Inference server without the noisy thread";
  for (const auto figure : {throughput, median_latency, tail_latency}) context.report(figure(quiet_title, quiet));
}

}  // namespace braid::bench
