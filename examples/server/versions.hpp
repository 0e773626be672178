// The ways to serve one client.
#pragma once

#include <braid/flow.hpp>
#include <cstdint>

#include "server/client.hpp"
#include "server/load.hpp"

namespace example::server {

/// A request is a chain, and other threads fill the GPU, so a flow needs only one stream; and CUDA
/// has just 8 hardware queues by default. Plain `on_stream` steps leave too little for a graph to gain by.
inline constexpr braid::FlowOptions one_stream{.mode = braid::Mode::streams, .streams = 1, .copy_streams = 0};

void serve_with_braid(const Network& network, Client& client, braid::FlowOptions options);
/// The same with graphs for urgent requests, which this call captures. As for `by_hand_with_graphs`, no load may be
/// running, and the result serves only this network.
Serve with_braid_and_graphs(const Network& network, int urgent_priority);
/// A prioritised stream, a kernel for short copies, and a ring of events for the requests in flight.
void serve_by_hand(const Network& network, Client& client);

enum class GraphsFor : std::uint8_t { urgent_requests, all_requests };

/// `serve_by_hand`, with the layers in a graph for each client and size. This call captures them all, which takes
/// seconds for `all_requests`. No load may be running, because a capture fails the noisy thread's
/// `cudaDeviceSynchronize`. The result serves only this network, which must outlive it.
Serve by_hand_with_graphs(const Network& network, GraphsFor requests);

/// One blocking request at a time, with no priority.
void serve_plainly(const Network& network, Client& client);

}  // namespace example::server
