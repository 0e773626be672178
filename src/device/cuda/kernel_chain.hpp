// Captured graphs that are only a few plain kernels, one after another. The GPU's context must be current.
#pragma once

#include <braid/native.hpp>
#include <span>
#include <vector>

namespace braid::detail {

/// Adds a node like each of these to `graph`, each after the one before.
std::vector<NativeNode> copy_kernel_chain(NativeGraph graph, std::span<const NativeNode> chain);

/// Gives each of an executable's nodes the kernel and the arguments of its like in `chain`. False if CUDA refuses.
bool patch_kernel_chain(NativeExecutable executable, std::span<const NativeNode> nodes,
                        std::span<const NativeNode> chain);

}  // namespace braid::detail
