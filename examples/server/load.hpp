// The load on a server: seven busy threads, an urgent one, and one that makes noise with plain CUDA.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "server/client.hpp"

namespace example::server {

/// Answers one client's requests, in order, until it has no more. Each client has a thread of its own.
using Serve = std::function<void(const Network&, Client&)>;

/// The noisy thread starts a round this often, unless the last is still under way.
inline constexpr std::chrono::milliseconds noise_period{20};

struct Load {
  /// It follows a warm-up, which has every size of request unless `brief`.
  std::chrono::duration<double> time{1};
  /// Beyond any GPU's range, so it is clamped to the most urgent.
  int urgent_priority = -100;
  /// Whether the noisy thread runs.
  bool noisy = true;
  std::uint32_t seed = 0;
  /// Whether each client sends just a few requests, as its warm-up, and no more.
  bool brief = false;
};

struct Outcome {
  /// Of the busy threads together.
  double requests_a_second = 0;
  std::vector<double> urgent_latencies_us;
  /// How often the noisy thread allocated, set, synchronised and freed.
  double noise_rounds_a_second = 0;
  std::size_t wrong_answers = 0;
  /// The error of each thread in which a call failed. The first ends the load.
  std::vector<std::string> failures;
};

Outcome run(const Workload& workload, const Serve& serve, const Load& load);

/// The least of the values that `percent` of them do not exceed. Throws if there are none.
double percentile(std::vector<double> values, double percent);

}  // namespace example::server
