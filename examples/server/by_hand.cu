// braid's owners hold the memory, the stream and the events; all work is issued through CUDA.
#include <stdexcept>
#include <vector>

#include "blas.hpp"
#include "comparison.hpp"
#include "server/versions.hpp"

namespace example::server {
namespace {

bool has_ended(cudaEvent_t event) {
  const cudaError_t status = cudaEventQuery(event);
  if (status == cudaErrorNotReady) return false;
  check(status);
  return true;
}

/// CUDA has no timed wait.
void wait_with_timeout(cudaEvent_t event) {
  const Clock::time_point deadline = Clock::now() + timeout;
  while (!has_ended(event)) {
    if (Clock::now() > deadline) throw std::runtime_error{"a request timed out"};
  }
}

}  // namespace

void serve_by_hand(const Network& network, Client& client) {
  auto activations = make_activations(network, most_samples);
  braid::Buffer<char> workspace{network.gpu, workspace_bytes};
  // Not blocking, or it would take turns with the noisy thread's `cudaMemset`.
  const braid::Stream owner{network.gpu, {.blocking = false, .priority = client.priority()}};
  cudaStream_t stream = owner.native();
  const BlasHandle blas = make_blas_handle();
  check(cublasSetStream(blas.get(), stream));
  check(cublasSetWorkspace(blas.get(), workspace.data(), workspace.size()));

  std::vector<braid::Event> ring;
  ring.reserve(client.in_flight());
  for (int i = 0; i < client.in_flight(); ++i) ring.emplace_back(network.gpu, braid::EventOptions{.timing = false});
  const auto end_of = [&](std::size_t request) { return ring[request % ring.size()].native(); };
  std::size_t started = 0;
  std::size_t answered = 0;
  const auto answer_oldest = [&] {
    check(cudaEventSynchronize(end_of(answered++)));
    client.receive();
  };

  while (const auto request = client.next()) {
    if (started - answered == ring.size()) answer_oldest();
    float* x = activations[0].data();
    check(cudaMemcpyAsync(x, request->input.data(), request->input.size() * sizeof(float), cudaMemcpyHostToDevice,
                          stream));
    for (std::size_t l = 0; l < network.layers.size(); ++l) {
      const Layer& layer = network.layers[l];
      float* y = activations[l + 1].data();
      gemm(blas.get(), {layer.outputs, layer.inputs, request->samples}, layer.weights.data(), x, y);
      launch_each(stream, request->samples * layer.outputs, layer.activate, layer.bias.data(), y);
      x = y;
    }
    check(cudaMemcpyAsync(request->output.data(), x, request->output.size() * sizeof(float), cudaMemcpyDeviceToHost,
                          stream));
    check(cudaEventRecord(end_of(started++), stream));

    if (client.urgent()) {
      wait_with_timeout(end_of(answered++));
      client.receive();
    }
    for (; answered < started && has_ended(end_of(answered)); ++answered) client.receive();
  }
  while (answered < started) answer_oldest();
}

}  // namespace example::server
