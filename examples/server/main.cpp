// An inference server under load: eight threads, a flow each, cuBLAS and requests of random sizes,
// beside a thread that allocates and synchronises with plain CUDA. It needs a GPU.
//
// `with_braid.cu` is the server; `by_hand.cu` does the same with streams and events.
#include <cstdio>
#include <stdexcept>

#include "comparison.hpp"
#include "server/load.hpp"
#include "server/versions.hpp"

namespace example::server {
namespace {

bool answers_agree(const Workload& workload, const char* version, const Serve& serve) {
  const Outcome outcome = run(workload, serve, {});
  if (!outcome.failures.empty()) throw std::runtime_error{outcome.failures.front()};
  std::printf("%-8s %6.0f requests a second; urgent ones take %.0f us, and %.0f us at the 99th percentile\n", version,
              outcome.requests_a_second, percentile(outcome.urgent_latencies_us, 50),
              percentile(outcome.urgent_latencies_us, 99));
  return outcome.wrong_answers == 0;
}

bool compare() {
  const braid::Device gpu = braid::Device::gpu();
  print_device(gpu);
  const Workload workload = make_workload(gpu);
  std::printf("Network  %zu layers; requests of 1 to %d samples\n", workload.network.layers.size(), most_samples);
  const auto with_braid = [](const Network& network, Client& client) { serve_with_braid(network, client, one_stream); };
  return answers_agree(workload, "Plain", serve_plainly) && answers_agree(workload, "By hand", serve_by_hand) &&
         answers_agree(workload, "braid", with_braid);
}

}  // namespace
}  // namespace example::server

int main(int argc, char** /*argv*/) { return example::exit_status("server", argc, example::server::compare); }
