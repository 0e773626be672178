// The latest frames of a feed, as a picture.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "frames.hpp"
#include "png_file.hpp"

namespace example::spectrogram {

/// A column for each frame, with the lowest frequency at the bottom.
class Picture {
 public:
  /// Older frames are forgotten, so a feed without end needs 8 MiB here.
  static constexpr std::size_t max_columns = 4096;

  void add(std::span<const float> levels) {
    for (const float level : levels) ring_[added_++ % ring_.size()] = colour(level);
  }

  [[nodiscard]] std::size_t frames() const { return added_ / bins; }

  [[nodiscard]] Image image() const {
    const std::size_t width = std::min(frames(), max_columns);
    Image image{static_cast<int>(width), static_cast<int>(bins), std::vector<Pixel>(width * bins)};
    for (std::size_t x = 0; x < width; ++x) {
      const Pixel* column = &ring_[(frames() - width + x) % max_columns * bins];
      for (std::size_t y = 0; y < bins; ++y) image.pixels[(y * width) + x] = column[bins - 1 - y];
    }
    return image;
  }

 private:
  /// From black at -100 dB, through red and yellow, to white at 0 dB.
  static Pixel colour(float level_db) {
    const float heat = 3 * (1 + (level_db / 100));
    const auto channel = [heat](float from) {
      return static_cast<std::uint8_t>(255 * std::clamp(heat - from, 0.0F, 1.0F));
    };
    return {channel(0), channel(1), channel(2), 255};
  }

  std::vector<Pixel> ring_ = std::vector<Pixel>(max_columns * bins);
  std::size_t added_ = 0;
};

}  // namespace example::spectrogram
