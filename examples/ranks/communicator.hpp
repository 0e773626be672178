// NCCL's communicator over the ranks' GPUs.
#pragma once

#include <cuda_runtime_api.h>
#include <nccl.h>

#include <braid/device.hpp>
#include <cstring>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>

#include "world.hpp"

namespace ranks {

inline void check(ncclResult_t status) {
  if (status != ncclSuccess) throw std::runtime_error{std::string{"NCCL: "} + ncclGetErrorString(status)};
}

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error{std::string{"CUDA: "} + cudaGetErrorString(status)};
}

/// Unlike `ncclCommDestroy`, it does not wait for operations that a failed rank will never join.
struct AbortCommunicator {
  void operator()(ncclComm_t communicator) const { ncclCommAbort(communicator); }
};
using Communicator = std::unique_ptr<ncclComm, AbortCommunicator>;

/// Null on every rank unless each has a GPU of its own, as NCCL demands. It makes that GPU the current one.
inline Communicator connect(const World& world, braid::Device device) {
  // A GPU's number depends on `CUDA_VISIBLE_DEVICES`, which launchers set for each rank.
  std::string uuid;
  world.together([&] {
    if (!device.is_gpu()) return;
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device.index()));
    check(cudaSetDevice(device.index()));
    uuid.assign(properties.uuid.bytes, sizeof properties.uuid.bytes);
  });
  const auto uuids = world.gather(uuid);
  const std::set<std::string> distinct{uuids.begin(), uuids.end()};
  if (distinct.contains("") || distinct.size() < uuids.size()) return nullptr;

  ncclUniqueId id{};
  world.together([&] {
    if (world.rank() == 0) check(ncclGetUniqueId(&id));
  });
  std::memcpy(id.internal, world.gather({id.internal, sizeof id.internal}).front().data(), sizeof id.internal);
  ncclComm_t communicator = nullptr;
  check(ncclCommInitRank(&communicator, world.size(), id, world.rank()));
  return Communicator{communicator};
}

}  // namespace ranks
