// The dependencies within one batch, apart from any choice of streams.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "flow/batch.hpp"

namespace braid::detail {

enum class Hazard : std::uint8_t { read_after_write, write_after_read, write_after_write, barrier };

struct Dependency {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  Hazard hazard = Hazard::barrier;
  /// Which access of step `to` causes it, and over how many bytes.
  std::size_t access = 0;
  std::size_t bytes = 0;
};

/// Sorted by `to`. Every conflicting pair of steps is joined by a path.
std::vector<Dependency> infer_dependencies(const Batch& batch);

/// The steps' indices in a random order that keeps the dependencies.
std::vector<std::uint32_t> shuffled_order(const Batch& batch, std::mt19937_64& random);

}  // namespace braid::detail
