#include "word_file.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <vector>

namespace ranks {
namespace {

std::ifstream open(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  if (!file) throw std::system_error{errno, std::generic_category(), "cannot open " + path};
  return file;
}

std::size_t read_words(std::ifstream& file, Word* words, std::size_t count) {
  file.read(reinterpret_cast<char*>(words), static_cast<std::streamsize>(count * sizeof(Word)));
  return static_cast<std::size_t>(file.gcount()) / sizeof(Word);
}

}  // namespace

std::size_t count_words(const std::string& path) {
  std::error_code error;
  const bool is_regular = std::filesystem::is_regular_file(path, error);
  if (error) throw std::system_error{error, "cannot open " + path};
  if (!is_regular) throw std::runtime_error{path + " is not a regular file, so it cannot be split"};
  const std::size_t bytes = std::filesystem::file_size(path);
  if (bytes % sizeof(Word) != 0) {
    throw std::runtime_error{path + " ends inside a word: its " + std::to_string(bytes) +
                             " bytes are not a multiple of " + std::to_string(sizeof(Word))};
  }
  return bytes / sizeof(Word);
}

Part part_of(std::size_t words, int rank, int rank_count) {
  const auto index = static_cast<std::size_t>(rank);
  const std::size_t each = words / rank_count;
  const std::size_t extra = words % rank_count;
  return {(index * each) + std::min(index, extra), each + (index < extra ? 1 : 0)};
}

braid::Source<Word> read_part(const std::string& path, Part part) {
  std::ifstream file = open(path);
  file.seekg(static_cast<std::streamoff>(part.first * sizeof(Word)));
  return braid::Source<Word>{[path, file = std::move(file), left = part.count](braid::Span<Word> room) mutable {
    const std::size_t count = std::min(left, room.size());
    if (read_words(file, room.data(), count) != count)
      throw std::runtime_error{path + " is shorter than it was, or cannot be read"};
    left -= count;
    return count;
  }};
}

std::uint64_t reference_checksum(const std::string& path) {
  std::ifstream file = open(path);
  std::vector<Word> block(std::size_t{1} << 16U);
  std::uint64_t checksum = 0;
  std::uint64_t position = 0;
  while (const std::size_t count = read_words(file, block.data(), block.size())) {
    for (std::size_t i = 0; i < count; ++i) checksum += ++position * block[i];
  }
  if (file.bad()) throw std::runtime_error{"cannot read " + path};
  return checksum;
}

}  // namespace ranks
