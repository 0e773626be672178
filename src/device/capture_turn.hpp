#pragma once

#include <shared_mutex>

namespace braid::detail {

/// CUDA refuses a wait for the device during any capture. A flow holds this alone while it captures
/// a callable, and `Device::synchronize` holds it shared, so that the two take turns.
inline std::shared_mutex& capture_turn() {
  static std::shared_mutex& turn = *new std::shared_mutex;
  return turn;
}

}  // namespace braid::detail
