// A pipeline's regular files. Everything here throws `FileError`.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "transfer/open_file.hpp"

namespace braid::detail {

/// The path made absolute, and each name that it leads to through symbolic links. The last need not exist.
std::vector<std::filesystem::path> links_from(const std::string& path);

struct InputFile {
  std::unique_ptr<OpenFile> file;
  std::size_t elements = 0;
};

InputFile open_input(const std::string& path, std::size_t element_bytes);

/// A new file beside `path` that takes its place on `commit`, and vanishes without one. Until then
/// the old file is untouched, so it can be the run's input.
class OutputFile {
 public:
  /// Reserves the space, so that a full disk shows before any work is done.
  OutputFile(const std::string& path, std::size_t bytes);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] const OpenFile& file() const noexcept { return *file_; }
  /// The file to be replaced, with symbolic links followed.
  [[nodiscard]] const std::filesystem::path& target() const noexcept { return target_; }

  /// All that can still fail for want of space; then the step that cannot.
  void finish();
  void commit();

 private:
  template <class Create>
  void name_draft(const std::string& path, const Create& create);

  std::filesystem::path target_;
  bool replaces_ = false;
  /// Empty while the draft has no name.
  std::filesystem::path draft_;
  std::unique_ptr<OpenFile> file_;
};

}  // namespace braid::detail
