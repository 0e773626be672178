#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace example::spectrogram {

/// Puts some samples at the start of its argument and returns how many; 0 ends the input.
using Read = std::function<std::size_t(std::span<float>)>;
/// Takes each chunk's levels, in order, on another thread.
using Write = std::function<void(std::span<const float>)>;

/// `with_braid`'s job on the current GPU, with `depth` chunks of `chunk_size` samples in flight.
/// Files, pipes and Ctrl-C are left to the caller.
void by_hand(const Read& read, const Write& write, std::size_t chunk_size, std::size_t depth);

}  // namespace example::spectrogram
