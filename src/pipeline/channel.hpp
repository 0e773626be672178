#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "transfer/open_file.hpp"
#include "transfer/transfer.hpp"

namespace braid::detail {

/// Whether the path names a pipe, a device or an open descriptor, and not a regular file or nothing.
bool is_channel(const std::string& path);

/// A pipe, a device or an open descriptor, read or written in order. Calls throw `FileError`.
class Channel {
 public:
  /// Asked now and then while the other end keeps a call waiting.
  using GiveUp = std::function<bool()>;

  /// A named pipe as output waits for its reader, and throws `Cancelled` on giving up.
  Channel(const std::string& path, Direction direction, const GiveUp& give_up);

  /// Returns how many elements it read; 0 at the end, or on giving up.
  std::size_t read(std::byte* to, std::size_t count, std::size_t element_bytes, const GiveUp& give_up);
  /// Throws if the input ended inside an element.
  void check_whole() const;

  /// Throws `Cancelled` on giving up, or if the reader has gone. No `SIGPIPE` is raised.
  void write(const std::byte* from, std::size_t bytes, const GiveUp& give_up) const;

  /// Whether what is written to the two would be mixed.
  [[nodiscard]] bool shares_place_with(const Channel& other) const;

 private:
  [[nodiscard]] bool becomes_ready(short event, const GiveUp& give_up) const;

  std::unique_ptr<OpenFile> file_;
  bool ended_ = false;
  std::size_t stray_bytes_ = 0;
};

}  // namespace braid::detail
