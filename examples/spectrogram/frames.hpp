// What a spectrogram's frames are.
//
// Frame f is the `window` samples that end at sample (f + 1) * hop, with silence beyond the input's
// ends. It gives `bins` levels in decibels, from 0 to half the sampling rate.
#pragma once

#include <cstddef>

namespace example::spectrogram {

inline constexpr std::size_t window = 1024;
inline constexpr std::size_t hop = 256;
inline constexpr std::size_t overlap = window - hop;
inline constexpr std::size_t bins = (window / 2) + 1;

inline constexpr double pi = 3.14159265358979323846;
/// Puts a sine of amplitude 1, under a Hann window, at 0 dB.
inline constexpr double gain = 4.0 / window;
/// Each bin's power is an exponential average over the frames so far.
inline constexpr double newest_weight = 0.25;
/// Puts silence at -100 dB.
inline constexpr double least_power = 1e-10;

constexpr std::size_t frames_in(std::size_t samples) { return (samples + hop - 1) / hop; }

}  // namespace example::spectrogram
