#include "pipeline/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <braid/error.hpp>
#include <cerrno>
#include <tuple>

#include "device/names.hpp"

namespace braid::detail {
namespace {

namespace fs = std::filesystem;

void require_regular(const std::string& path, const struct stat& status) {
  if (!S_ISREG(status.st_mode)) throw FileError{quote(path) + " is not a regular file, a pipe or a device"};
}

/// Renaming onto a link would replace the link; this follows one whose file does not exist yet too.
fs::path followed(const std::string& path) {
  std::error_code error;
  const fs::path target = links_from(path).back();
  const fs::path folder = fs::canonical(target.parent_path(), error);
  if (error) throw_file_error("write", path, error.value());
  return folder / target.filename();
}

}  // namespace

std::vector<fs::path> links_from(const std::string& path) {
  constexpr std::size_t most_links = 40;
  std::error_code error;
  std::vector<fs::path> names{fs::absolute(path, error)};
  while (names.size() <= most_links && fs::is_symlink(names.back(), error))
    names.push_back(names.back().parent_path() / fs::read_symlink(names.back(), error));
  return names;
}

InputFile open_input(const std::string& path, std::size_t element_bytes) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw_file_error("open", path, errno);
  auto file = std::make_unique<OpenFile>(descriptor, path);
  struct stat status{};
  if (::fstat(descriptor, &status) != 0) throw_file_error("read", path, errno);
  require_regular(path, status);
  const auto bytes = static_cast<std::size_t>(status.st_size);
  if (bytes % element_bytes != 0) {
    throw FileError{quote(path) + " ends inside an element: " + std::to_string(bytes) + " bytes is no multiple of " +
                    std::to_string(element_bytes)};
  }
  return {std::move(file), bytes / element_bytes};
}

OutputFile::OutputFile(const std::string& path, std::size_t bytes) : target_(followed(path)) {
  struct stat old{};
  replaces_ = ::stat(target_.c_str(), &old) == 0;
  if (replaces_) require_regular(path, old);
  if (replaces_ ? ::access(target_.c_str(), W_OK) != 0 : errno != ENOENT) throw_file_error("write", path, errno);

  // A file with no name leaves nothing behind if the process is killed. Some file systems have none.
  constexpr mode_t as_umask_allows = 0666;
  int descriptor = ::open(target_.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, as_umask_allows);
  if (descriptor < 0) {
    name_draft(path, [&](const char* name) {
      return descriptor = ::open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, as_umask_allows);
    });
  }
  file_ = std::make_unique<OpenFile>(descriptor, path);
  if (replaces_) {
    // Only root may give a file away, and some file systems have no modes; the data matters more.
    std::ignore = ::fchown(descriptor, old.st_uid, old.st_gid);
    std::ignore = ::fchmod(descriptor, old.st_mode & ALLPERMS);
  }
  if (bytes == 0) return;
  if (::fallocate(descriptor, 0, 0, static_cast<off_t>(bytes)) == 0) {
    file_->map_for_writing(bytes);
  } else if (errno != EOPNOTSUPP && errno != EINTR) {
    const int cause = errno;
    if (!draft_.empty()) ::unlink(draft_.c_str());
    throw_file_error("write", path, cause);
  }
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

template <class Create>
void OutputFile::name_draft(const std::string& path, const Create& create) {
  static std::atomic<unsigned> drafts = 0;
  for (;;) {
    fs::path name = target_.parent_path() / (".braid-" + std::to_string(::getpid()) + "-" + std::to_string(++drafts));
    if (create(name.c_str()) >= 0) {
      draft_ = std::move(name);
      return;
    }
    if (errno != EEXIST) throw_file_error("write", path, errno);
  }
}

void OutputFile::finish() {
  // Old data is given up only for new data that is on the disk.
  if (replaces_ && ::fdatasync(file_->descriptor()) != 0) throw_file_error("write", file_->path(), errno);
  if (!draft_.empty()) return;
  const std::string nameless = "/proc/self/fd/" + std::to_string(file_->descriptor());
  name_draft(file_->path(),
             [&](const char* name) { return ::linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW); });
}

void OutputFile::commit() {
  if (::rename(draft_.c_str(), target_.c_str()) != 0) throw_file_error("replace", file_->path(), errno);
  draft_.clear();
}

}  // namespace braid::detail
