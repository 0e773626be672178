// A file that a flag asks for.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <sstream>
#include <string>

#include "pipeline/channel.hpp"

namespace braid::cli {

/// A pipe, a device or an open descriptor is written through. A regular file is replaced by a whole new one.
/// Throws `FileError` or `UsageError`.
class Output {
 public:
  /// A path that cannot be written shows here, before any work is done.
  Output(const char* flag, std::string path);

  /// Refuses to be the file at `path`, under whatever name. `role` says what that file is.
  void keep_off(const std::filesystem::path& path, const char* role) const;
  void keep_off(const Output& other) const;
  /// Refuses to be standard output, which `flag` takes.
  void keep_off_standard_output(const char* flag) const;
  [[nodiscard]] bool is_standard_output() const;

  void set_text(std::string text) { text_ = std::move(text); }
  /// Writes the text of each output that there is. No regular file changes unless all can be written.
  /// A pipe whose reader has had enough is no failure.
  static void write(std::initializer_list<std::optional<Output>*> outputs);

 private:
  [[noreturn]] void refuse(const std::string& role) const;
  void write_through();

  const char* flag_;
  std::string path_;
  /// The regular file to replace, with links followed; none for a channel.
  std::optional<std::filesystem::path> target_;
  std::optional<detail::Channel> channel_;
  std::string text_;
};

/// What `write` puts in the stream that it is given.
template <class Write>
std::string text_of(const Write& write) {
  std::ostringstream text;
  // A stream that runs out of memory would otherwise hand back half a file.
  text.exceptions(std::ios::badbit);
  write(text);
  return std::move(text).str();
}

}  // namespace braid::cli
