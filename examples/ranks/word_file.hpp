// A file of 32-bit words in the machine's byte order, and a rank's part of it.
#pragma once

#include <braid/feed.hpp>
#include <cstddef>
#include <cstdint>
#include <string>

namespace ranks {

using Word = std::uint32_t;

/// Positions in words.
struct Part {
  std::size_t first = 0;
  std::size_t count = 0;
};

/// Throws unless it is a regular file of whole words.
std::size_t count_words(const std::string& path);

/// The parts differ by one word at most. With fewer words than ranks, the last ones are empty.
Part part_of(std::size_t words, int rank, int rank_count);

/// Reads the part once. It throws if the file ends before the part does.
braid::Source<Word> read_part(const std::string& path, Part part);

/// The checksum by one plain loop over the whole file.
std::uint64_t reference_checksum(const std::string& path);

}  // namespace ranks
