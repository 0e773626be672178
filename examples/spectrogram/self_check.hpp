#pragma once

#include <cstddef>

namespace example::spectrogram {

/// Feeds a known signal through a pipe to each version, prints their times, and says whether they
/// agree with the reference.
bool self_check(std::size_t chunk_size);

}  // namespace example::spectrogram
