// How the versions in CUDA get their samples and give their levels. Files, pipes and Ctrl-C are left to the caller.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace example::spectrogram {

/// Puts some samples at the start of its argument and returns how many; 0 ends the input.
using Read = std::function<std::size_t(std::span<float>)>;
/// Takes each chunk's levels, in order.
using Write = std::function<void(std::span<const float>)>;

/// Fills `room` unless the input ends, and returns how many samples came.
inline std::size_t read_chunk(const Read& read, std::span<float> room) {
  std::size_t size = 0;
  while (size < room.size()) {
    const std::size_t count = read(room.subspan(size));
    if (count == 0) break;
    size += count;
  }
  return size;
}

}  // namespace example::spectrogram
