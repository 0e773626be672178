// A low-pass filter, and files of raw float32 samples.
#pragma once

#include <algorithm>
#include <array>
#include <braid/span.hpp>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "interruption.hpp"

namespace example::filter {

constexpr std::size_t radius = 16;

/// `x` holds `length` samples, and output `i` is centred on sample `i + lead`.
struct LowPass {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const float* x, float* y) const {
    float sum = 0;
    for (std::size_t tap = 0; tap <= 2 * radius; ++tap) {
      const std::size_t at = i + lead + tap - radius;  // wraps past `length` before the first sample
      const auto weight = static_cast<float>(tap <= radius ? tap + 1 : (2 * radius) + 1 - tap);
      if (at < length) sum += weight * x[at];
    }
    y[i] = sum / static_cast<float>((radius + 1) * (radius + 1));
  }

  std::size_t lead;
  std::size_t length;
};

inline std::size_t samples_in(const std::string& path) { return std::filesystem::file_size(path) / sizeof(float); }

inline std::vector<float> read_samples(const std::string& path, std::size_t first, std::size_t count) {
  Interruption::check();
  std::vector<float> samples(count);
  std::ifstream file{path, std::ios::binary};
  file.seekg(static_cast<std::streamoff>(first * sizeof(float)));
  file.read(reinterpret_cast<char*>(samples.data()), static_cast<std::streamsize>(count * sizeof(float)));
  if (!file) throw std::runtime_error{"cannot read " + path};
  return samples;
}

inline void write_samples(std::ofstream& file, const std::vector<float>& samples) {
  file.write(reinterpret_cast<const char*>(samples.data()),
             static_cast<std::streamsize>(samples.size() * sizeof(float)));
  if (!file.flush()) throw std::runtime_error{"cannot write a scratch file; is the disk full?"};
}

inline bool same_samples(const std::string& a, const std::string& b) {
  // Small enough to stay in the cache.
  constexpr std::size_t part_size = std::size_t{1} << 16U;
  const std::size_t total = samples_in(a);
  bool same = total == samples_in(b);
  for (std::size_t offset = 0; same && offset < total; offset += part_size) {
    const std::size_t count = std::min(std::size_t{part_size}, total - offset);
    same = std::memcmp(read_samples(a, offset, count).data(), read_samples(b, offset, count).data(),
                       count * sizeof(float)) == 0;
  }
  return same;
}

/// A noisy tone.
inline void make_signal(const std::string& path, std::size_t count) {
  std::array<float, 628> tone{};
  for (std::size_t i = 0; i < tone.size(); ++i) tone[i] = std::sin(static_cast<float>(i) / 100);
  std::vector<float> samples(count);
  for (std::size_t i = 0; i < count; ++i) {
    Interruption::check();
    const float noise = static_cast<float>(i * 2654435761U % 1000) / 1000;
    samples[i] = tone[i % tone.size()] + noise;
  }
  std::ofstream file{path, std::ios::binary};
  write_samples(file, samples);
}

}  // namespace example::filter
