#pragma once

#include <memory>

#include "device/cuda/kernels.hpp"
#include "device/graph_backend.hpp"

namespace braid::detail {

std::unique_ptr<GraphBackend> make_cuda_graphs(int index, Kernels& kernels);

}  // namespace braid::detail
