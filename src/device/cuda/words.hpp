// A region as braid's own kernels see it: in words of 1, 2, 4, 8 or 16 bytes.
#pragma once

#include <braid/shape.hpp>
#include <braid/span.hpp>
#include <cstddef>

namespace braid::detail {

/// Lengths and pitches count words.
struct Words {
  void* data;
  std::size_t row_length;
  std::size_t rows;
  std::size_t slices;
  std::size_t pitch;
  std::size_t slice_pitch;
};

inline constexpr std::size_t largest_word_bytes = 16;

/// The widest word of which every row is an aligned, whole number.
std::size_t widest_word(const Region& region);
Words in_words(const Region& region, std::size_t word_bytes);
/// For a kernel that uses `for_each_word`.
Shape shape_over(const Words& words);

}  // namespace braid::detail
