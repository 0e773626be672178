// Three ways to serve one client.
#pragma once

#include <braid/flow.hpp>

#include "server/client.hpp"

namespace example::server {

/// A request is a chain, and other threads fill the GPU, so a flow needs only one stream; and CUDA
/// has just 8 hardware queues by default. Plain `on_stream` steps leave too little for a graph to gain by.
inline constexpr braid::FlowOptions one_stream{.mode = braid::Mode::streams, .streams = 1, .copy_streams = 0};

void serve_with_braid(const Network& network, Client& client, braid::FlowOptions options);
/// A prioritised stream, a kernel for short copies, and a ring of events for the requests in flight.
void serve_by_hand(const Network& network, Client& client);
/// One blocking request at a time, with no priority.
void serve_plainly(const Network& network, Client& client);

}  // namespace example::server
