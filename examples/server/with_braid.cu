#include <braid/braid.hpp>
#include <queue>
#include <stdexcept>

#include "blas.hpp"
#include "server/versions.hpp"

namespace example::server {

void serve_with_braid(const Network& network, Client& client, braid::FlowOptions options) {
  // Plain `on_stream` steps: a capturable one would fail the noisy thread's `cudaDeviceSynchronize`.
  Blas blas{network.gpu, Capturing::never};
  auto activations = make_activations(network, most_samples);
  options.follow_default_stream = false;  // only the noisy thread works there
  options.priority = client.priority();
  options.max_in_flight = client.in_flight();
  braid::Flow flow{network.gpu, options};

  std::queue<braid::Ticket> tickets;
  while (const auto request = client.next()) {
    braid::Span x = activations[0].subspan(0, request->input.size());
    flow.copy(request->input, x);
    for (std::size_t l = 0; l < network.layers.size(); ++l) {
      const Layer& layer = network.layers[l];
      const braid::Span y = activations[l + 1].subspan(0, request->samples * layer.outputs);
      blas.multiply(flow, {layer.outputs, layer.inputs, request->samples}, layer.weights, x, y);
      flow.for_each(y.size(), layer.activate, braid::in(layer.bias), braid::inout(y));
      x = y;
    }
    flow.copy(x, request->output);
    tickets.push(flow.submit());  // holds back at the cap

    if (client.urgent() && !tickets.back().wait_for(timeout)) throw std::runtime_error{"a request timed out"};
    for (; !tickets.empty() && tickets.front().done(); tickets.pop()) client.receive();
  }
  flow.wait();
  for (; !tickets.empty(); tickets.pop()) client.receive();
}

}  // namespace example::server
