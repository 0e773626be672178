#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <random>

namespace example::spectrogram {
namespace {

/// A prime, so that a chunk out of its place does not pass for the right one.
constexpr std::size_t period_frames = 251;
constexpr float tolerance_db = 0.02F;

}  // namespace

std::vector<float> reference(std::span<const float> samples) {
  std::vector<std::complex<double>> turns(window);
  for (std::size_t i = 0; i < window; ++i) turns[i] = std::polar(1.0, -2 * pi * static_cast<double>(i) / window);

  std::vector<float> levels;
  std::vector<double> average(bins);
  std::vector<double> frame(window);
  for (std::size_t end = hop; end < samples.size() + hop; end += hop) {
    for (std::size_t i = 0; i < window; ++i) {
      const bool inside = end + i >= window && end + i - window < samples.size();
      frame[i] = inside ? samples[end + i - window] * (1 - turns[i].real()) / 2 * gain : 0;
    }
    for (std::size_t bin = 0; bin < bins; ++bin) {
      std::complex<double> sum;
      for (std::size_t i = 0; i < window; ++i) sum += frame[i] * turns[i * bin % window];
      average[bin] = (newest_weight * std::norm(sum)) + ((1 - newest_weight) * average[bin]);
      levels.push_back(static_cast<float>(10 * std::log10(average[bin] + least_power)));
    }
  }
  return levels;
}

KnownSignal::KnownSignal() : period_(period_frames * hop) {
  std::mt19937 random{1};
  std::uniform_real_distribution<double> noise{-0.05, 0.05};
  for (std::size_t i = 0; i < period_.size(); ++i) {
    const auto time = static_cast<double>(i);
    const double sweep = 0.5 * std::sin(pi / 2 * time * time / static_cast<double>(period_.size()));
    const double tone = i / 5000 % 2 == 0 ? 0.25 * std::sin(time) : 0;
    period_[i] = static_cast<float>(sweep + tone + noise(random));
  }
  std::vector<float> twice(2 * period_.size());
  fill(0, twice);
  levels_ = reference(twice);
}

void KnownSignal::fill(std::size_t first, std::span<float> samples) const {
  for (std::size_t done = 0; done < samples.size();) {
    const std::size_t at = (first + done) % period_.size();
    const std::size_t count = std::min(samples.size() - done, period_.size() - at);
    std::copy_n(&period_[at], count, &samples[done]);
    done += count;
  }
}

bool KnownSignal::agrees(std::size_t first, std::span<const float> levels) const {
  std::size_t close = 0;
  for (std::size_t i = 0; i < levels.size() / bins; ++i) {
    const std::size_t frame = first + i;
    const float* expected = &levels_[(frame < period_frames ? frame : period_frames + (frame % period_frames)) * bins];
    for (std::size_t bin = 0; bin < bins; ++bin)
      close += std::abs(levels[(i * bins) + bin] - expected[bin]) <= tolerance_db ? 1 : 0;
  }
  return close == levels.size();
}

}  // namespace example::spectrogram
