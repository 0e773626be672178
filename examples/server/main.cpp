// An inference server under load: eight threads, a flow each, cuBLAS and requests of random sizes,
// beside a thread that allocates and synchronises with plain CUDA. It needs a GPU.
//
// `with_braid.cu` is the server, and `by_hand.cu` does the same with streams and events. Each has a second file that
// adds graphs. `--brief` checks a few requests with braid's versions and times nothing, for a run under a sanitizer.
#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "comparison.hpp"
#include "server/load.hpp"
#include "server/versions.hpp"

namespace example::server {
namespace {

struct Figures {
  double requests_a_second;
  /// Of the urgent requests.
  double median_us;
  double tail_us;
  bool right;
};

void with_braid(const Network& network, Client& client) { serve_with_braid(network, client, one_stream); }

Outcome run_or_throw(const Workload& workload, const Serve& serve, const Load& load) {
  Outcome outcome = run(workload, serve, load);
  if (!outcome.failures.empty()) throw std::runtime_error{outcome.failures.front()};
  return outcome;
}

Figures measure(const Workload& workload, const char* version, const char* how, const Serve& serve) {
  const Outcome outcome = run_or_throw(workload, serve, {});
  const Figures figures{outcome.requests_a_second, percentile(outcome.urgent_latencies_us, 50),
                        percentile(outcome.urgent_latencies_us, 99), outcome.wrong_answers == 0};
  std::printf("%-8s %6.0f requests a second; urgent ones take %.0f us, and %.0f us at the 99th percentile (%s)\n",
              version, figures.requests_a_second, figures.median_us, figures.tail_us, how);
  if (!figures.right) std::fprintf(stderr, "%zu wrong answers from \"%s\"\n", outcome.wrong_answers, how);
  return figures;
}

/// Each figure may come from a different version.
Figures best_of(const std::vector<Figures>& versions) {
  Figures best = versions.front();
  for (const Figures& each : versions) {
    best = {std::max(best.requests_a_second, each.requests_a_second), std::min(best.median_us, each.median_us),
            std::min(best.tail_us, each.tail_us), best.right && each.right};
  }
  return best;
}

void print_ratios(const char* figure, double ours, double plain, double by_hand) {
  std::printf("Ratio    %s: braid / plain = %.3f; braid / best by hand = %.3f\n", figure, ours / plain, ours / by_hand);
}

bool compare() {
  const braid::Device gpu = braid::Device::gpu();
  print_device(gpu);
  const Workload workload = make_workload(gpu);
  std::printf("Network  %zu layers; requests of 1 to %d samples\n", workload.network.layers.size(), most_samples);
  const Figures plain = measure(workload, "Plain", "one request at a time", serve_plainly);
  const Figures simplest = measure(workload, "braid", "a flow for each thread", with_braid);
  const Figures ours = measure(workload, "braid", "fixed batches for urgent requests",
                               with_braid_and_graphs(workload.network, Load{}.urgent_priority));
  // The thousands of graphs come last, so that whatever they cost the driver falls on no other version.
  const Figures by_hand = best_of({measure(workload, "By hand", "streams", serve_by_hand),
                                   measure(workload, "By hand", "graphs for urgent requests",
                                           by_hand_with_graphs(workload.network, GraphsFor::urgent_requests)),
                                   measure(workload, "By hand", "graphs for all requests",
                                           by_hand_with_graphs(workload.network, GraphsFor::all_requests))});
  if (!plain.right || !by_hand.right || !simplest.right || !ours.right) return false;

  print_ratios("requests a second", ours.requests_a_second, plain.requests_a_second, by_hand.requests_a_second);
  print_ratios("urgent median", ours.median_us, plain.median_us, by_hand.median_us);
  print_ratios("urgent 99th percentile", ours.tail_us, plain.tail_us, by_hand.tail_us);
  return true;
}

bool check_briefly() {
  const Workload workload = make_workload(braid::Device::gpu());
  const auto is_right = [&](const Serve& serve) {
    return run_or_throw(workload, serve, {.time = {}, .brief = true}).wrong_answers == 0;
  };
  return is_right(with_braid) && is_right(with_braid_and_graphs(workload.network, Load{}.urgent_priority));
}

}  // namespace
}  // namespace example::server

int main(int argc, char** argv) {
  const bool brief = argc == 2 && std::string_view{argv[1]} == "--brief";
  if (argc > 1 && !brief) {
    std::fputs("usage: server [--brief]\n", stderr);
    return 2;
  }
  return example::exit_status("server", brief ? example::server::check_briefly : example::server::compare);
}
