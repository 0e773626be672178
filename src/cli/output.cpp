#include "cli/output.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <braid/error.hpp>
#include <cerrno>
#include <list>

#include "cli/held_signals.hpp"
#include "device/names.hpp"
#include "pipeline/files.hpp"

namespace braid::cli {
namespace {

namespace fs = std::filesystem;

/// Ctrl-C ends the process while a channel waits, since there is nothing to clean up then.
bool never() { return false; }

/// A character device, such as a terminal or `/dev/null`, holds nothing that a second writer could spoil.
bool same_place(const fs::path& a, const fs::path& b) {
  struct stat first{};
  struct stat second{};
  return ::stat(a.c_str(), &first) == 0 && ::stat(b.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino && !S_ISCHR(first.st_mode);
}

const std::byte* bytes_of(const std::string& text) { return reinterpret_cast<const std::byte*>(text.data()); }

}  // namespace

Output::Output(const char* flag, std::string path) : flag_(flag), path_(std::move(path)) {
  std::error_code absent;
  if (path_.empty() || fs::is_directory(path_, absent)) {
    throw FileError{std::string{flag} + " " + detail::quote(path_) +
                    " is not a regular file, a pipe or a device; name one to write"};
  }
  if (!detail::is_channel(path_)) {
    // The draft is only tried here: some file systems give it a name, which Ctrl-C during the work would leave.
    const HeldSignals held;
    target_ = detail::OutputFile{path_, 0}.target();
  } else if (!fs::is_fifo(path_, absent)) {
    channel_.emplace(path_, detail::Direction::download, never);
  } else if (::access(path_.c_str(), W_OK) != 0) {
    // A pipe is opened in its turn, so that one reader can take several, one after another.
    detail::throw_file_error("write", path_, errno);
  }
}

void Output::keep_off(const fs::path& path, const char* role) const {
  if (same_place(path_, path)) refuse(role);
}

void Output::keep_off(const Output& other) const {
  if (target_ && other.target_ ? target_ == other.target_ : same_place(path_, other.path_))
    refuse(std::string{"the file of "} + other.flag_);
}

void Output::keep_off_standard_output(const char* flag) const {
  if (is_standard_output()) refuse(std::string{"the output of "} + flag);
}

bool Output::is_standard_output() const { return same_place(path_, "/proc/self/fd/1"); }

void Output::write(std::initializer_list<std::optional<Output>*> outputs) {
  for (std::optional<Output>* output : outputs) {
    if (*output && !(*output)->target_) (*output)->write_through();
  }
  const HeldSignals held;
  std::list<detail::OutputFile> drafts;
  for (const std::optional<Output>* output : outputs) {
    if (!*output || !(*output)->target_) continue;
    const std::string& text = (*output)->text_;
    detail::OutputFile& draft = drafts.emplace_back((*output)->path_, 0);
    draft.file().write(0, bytes_of(text), text.size());
    draft.finish();
  }
  for (detail::OutputFile& draft : drafts) draft.commit();
}

void Output::write_through() {
  try {
    if (!channel_) channel_.emplace(path_, detail::Direction::download, never);
    channel_->write(bytes_of(text_), text_.size(), never);
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the reader has had enough
  }
  channel_.reset();
}

void Output::refuse(const std::string& role) const {
  throw UsageError{std::string{flag_} + " " + detail::quote(path_) + " would overwrite " + role +
                   "; name another file"};
}

}  // namespace braid::cli
