#include "tool/cli/output.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <braid/error.hpp>
#include <cerrno>
#include <vector>

#include "base/names.hpp"
#include "tool/cli/held_signals.hpp"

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

Output::Output(const char* flag, std::string path, FileKind kind)
    : flag_(flag), path_(path == "-" ? "/dev/stdout" : std::move(path)) {
  if (path_.starts_with("--")) {
    throw UsageError{std::string{flag} + " needs a file, but " + detail::quote(path_) +
                     " follows it; for a file of that name, put ./ before it"};
  }
  std::error_code absent;
  if (path_.empty() || fs::is_directory(path_, absent)) {
    throw FileError{std::string{flag} + " " + detail::quote(path_) +
                    " is not a regular file, a pipe or a device; name one to write"};
  }
  if (!detail::is_channel(path_)) {
    refuse_other_kinds(flag, path_, kind);
    const HeldSignals held;
    file_ = std::make_unique<detail::OutputFile>(path_, 0);
    target_ = file_->target();
    // Some file systems give the draft a name, which Ctrl-C during the work would leave. It is made again later.
    if (file_->is_named()) file_.reset();
  } else if (!fs::is_fifo(path_, absent)) {
    channel_.emplace(path_, detail::Channel::Mode::write, never);
  } else if (::access(path_.c_str(), W_OK) != 0) {
    // A pipe is opened in its turn, so that one reader can take several, one after another.
    detail::throw_file_error("write", path_, errno);
  }
}

void Output::keep_off(const fs::path& path, const char* role) const {
  if (same_place(path_, path)) refuse(role);
}

void Output::keep_off(const Output& other) const {
  // A descriptor that the caller never opened may by now be the other's draft.
  const bool is_its_draft =
      other.file_ && same_place(path_, "/proc/self/fd/" + std::to_string(other.file_->file().descriptor()));
  if (is_its_draft || (target_ && other.target_ ? target_ == other.target_ : same_place(path_, other.path_)))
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
  // Drafts go while signals are still held.
  std::vector<std::unique_ptr<detail::OutputFile>> drafts;
  std::vector<detail::OutputFile*> files;
  for (std::optional<Output>* output : outputs) {
    if (!*output || !(*output)->target_) continue;
    Output& own = **output;
    drafts.push_back(own.file_ ? std::move(own.file_) : std::make_unique<detail::OutputFile>(own.path_, 0));
    files.emplace_back(drafts.back().get())->append(bytes_of(own.text_), own.text_.size());
  }
  detail::OutputFile::commit(files);
}

void Output::write_through() {
  try {
    if (!channel_) channel_.emplace(path_, detail::Channel::Mode::write, never);
    channel_->write(bytes_of(text_), text_.size(), never);
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the reader has had enough
  }
  channel_.reset();
}

}  // namespace braid::cli
