#pragma once

#include <braid/device.hpp>
#include <cstddef>

#include "feed.hpp"

namespace example::spectrogram {

/// `with_braid`'s job, one chunk of `chunk_size` samples at a time. `gpu` must be the current device.
void plainly(braid::Device gpu, const Read& read, const Write& write, std::size_t chunk_size);

}  // namespace example::spectrogram
