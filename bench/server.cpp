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

constexpr int rounds = 7;
/// The versions that the targets compare get most of the time, for their 99th percentiles.
constexpr Load long_load{.time = 1200ms};
constexpr Load short_load{.time = 250ms};

struct Version {
  std::string name;
  Serve serve;
  Load load;
  std::vector<double> rates = {};
  /// Of all rounds together.
  std::vector<double> latencies_us = {};
  std::vector<double> tails_us = {};
};

Serve with_braid(const FlowOptions& options) {
  return [options](const example::Network& network, Client& client) { serve_with_braid(network, client, options); };
}

Measurement over_rounds(const std::string& name, const std::vector<double>& values) {
  return {name, percentile(values, 50), std::ranges::min(values), std::ranges::max(values), rounds};
}

/// Stops at the first load in which a call fails.
Case run_rounds(std::vector<Version>& versions) {
  const Workload workload = make_workload(Device::gpu());
  std::vector<Version*> order(versions.size());
  std::ranges::transform(versions, order.begin(), [](Version& version) { return &version; });
  std::mt19937 random{1};
  std::vector<std::string> failures;
  std::size_t noise_rounds = 0;
  for (int round = 0; round < rounds && failures.empty(); ++round) {
    std::ranges::shuffle(order, random);
    for (Version* version : order) {
      version->load.seed = round;
      const Outcome outcome = run(workload, version->serve, version->load);
      noise_rounds += outcome.noise_rounds;
      for (const std::string& failure : outcome.failures) failures.push_back(version->name + ": " + failure);
      if (!failures.empty()) break;
      if (outcome.wrong_answers != 0) throw WrongResult{version->name + " gave a wrong answer"};
      const std::vector<double>& latencies = outcome.urgent_latencies_us;
      version->rates.push_back(outcome.requests_a_second);
      version->tails_us.push_back(percentile(latencies, 99));
      version->latencies_us.insert(version->latencies_us.end(), latencies.begin(), latencies.end());
    }
  }
  return {"Inference server: plain CUDA beside it",
          "rounds",
          {{"allocate, set, synchronise and free", static_cast<double>(noise_rounds)}},
          {{"threads in which a call failed", static_cast<double>(failures.size()), Bound::at_most, 0}},
          failures};
}

}  // namespace

void server(const Context& context) {
  std::vector<Version> versions{{"by hand", serve_by_hand, long_load},
                                {"braid", with_braid(one_stream), long_load},
                                {"braid: default streams and mode", with_braid({}), short_load},
                                {"braid: no priority", with_braid(one_stream), {short_load.time, 0}},
                                {"plain: one request at a time", serve_plainly, short_load}};
  const Case calls = run_rounds(versions);
  context.report(calls);
  if (!calls.targets.front().met()) return;

  Case rate{"Inference server: seven busy threads", "requests a second", {}, {}};
  Case median{"Inference server: the urgent thread's median latency", "us", {}, {}};
  Case tail{"Inference server: the urgent thread's 99th-percentile latency", "us", {}, {}};
  for (const Version& version : versions) {
    rate.measurements.push_back(over_rounds(version.name, version.rates));
    median.measurements.push_back({version.name, percentile(version.latencies_us, 50)});
    tail.measurements.push_back({version.name, percentile(version.latencies_us, 99)});
    tail.notes.push_back(fmt::format("{}: of {} requests; {:.0f} to {:.0f} in single rounds", version.name,
                                     version.latencies_us.size(), std::ranges::min(version.tails_us),
                                     std::ranges::max(version.tails_us)));
  }
  const auto over_by_hand = [](const Case& result) {
    return result.measurements[1].median / result.measurements[0].median;
  };
  rate.targets.push_back({"braid / by hand", over_by_hand(rate), Bound::at_least, 0.95});
  tail.targets.push_back({"braid / by hand", over_by_hand(tail), Bound::at_most, 1.1});
  for (const Case& result : {rate, median, tail}) context.report(result);
}

}  // namespace braid::bench
