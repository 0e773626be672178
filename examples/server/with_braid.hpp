// What the servers with braid share, with graphs or without.
#pragma once

#include <braid/flow.hpp>

#include "blas.hpp"
#include "network.hpp"

namespace example::server {

/// From the first of the activations to the last.
void record_layers(braid::Flow& flow, Blas& blas, const Network& network, Activations& activations, int samples);

}  // namespace example::server
