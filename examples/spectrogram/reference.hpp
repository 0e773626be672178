// A signal without end whose spectrogram is known.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "frames.hpp"

namespace example::spectrogram {

/// The levels of all frames, straight from the definition, in double precision.
std::vector<float> reference(std::span<const float> samples);

/// A sweep, a tone that comes and goes, and noise, over and over. Any thread may use it.
class KnownSignal {
 public:
  KnownSignal();

  /// Gives the samples from position `first` on.
  void fill(std::size_t first, std::span<float> samples) const;
  /// Whether these are the whole frames from frame `first` on.
  [[nodiscard]] bool agrees(std::size_t first, std::span<const float> levels) const;

 private:
  std::vector<float> period_;
  /// Of two periods. The average forgets the start within one, so later periods equal the second.
  std::vector<float> levels_;
};

}  // namespace example::spectrogram
