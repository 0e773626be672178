#include "tool/trace/input.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "tool/text/printable.hpp"
#include "tool/trace/limits.hpp"
#include "tool/trace/refusal.hpp"

namespace braid::trace {

class Input::Reader {
 public:
  explicit Reader(const std::filesystem::path& path) : path_{path.string()}, file_{open(path)} {
    if (!file_) refuse_by_errno("opened");
    std::error_code no_size;
    size_ = std::filesystem::file_size(path, no_size);
    if (no_size || path == standard_input) size_ = 0;

    // No JSON starts with the first byte of gzip's signature, and one byte can be put back even into a pipe.
    constexpr int gzip_signature = 0x1f;
    constexpr int gzip_window = 16 + MAX_WBITS;
    gzipped_ = std::ungetc(std::getc(file_.get()), file_.get()) == gzip_signature;
    if (inflateInit2(&stream_, gzip_window) != Z_OK) throw std::bad_alloc{};
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { inflateEnd(&stream_); }

  [[nodiscard]] bool gzipped() const { return gzipped_; }

  /// It leaves the block before this one intact.
  Block next() {
    std::swap(block_, other_block_);
    char* const to = block_->data();
    const std::size_t bytes = gzipped_ ? inflate_into(to) : read(to, block_bytes);
    given_ += bytes;
    if (given_ > limits::json_bytes)
      refuse(path_, fmt::format("is past the limit of {} GiB", limits::json_bytes >> 30));
    if (given_ > limits::gzip_grace_bytes && given_ / limits::gzip_ratio > taken_ - stream_.avail_in) {
      refuse(path_, fmt::format("inflates past the limit of {} times its size; if it is a trace, gunzip it first",
                                limits::gzip_ratio));
    }
    const bool last = bytes < block_bytes;
    const double part = size_ == 0 ? 0 : std::min(1.0, static_cast<double>(taken_) / static_cast<double>(size_));
    return {.bytes = {to, bytes}, .part_read = part, .last = last, .cut_off = last && in_member_};
  }

 private:
  static constexpr std::size_t block_bytes = 1 << 20;
  using Buffer = std::array<char, block_bytes>;
  using Packed = std::array<Bytef, 1 << 16>;

  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  /// Standard input may be a socket, which cannot be opened by a path.
  static std::FILE* open(const std::filesystem::path& path) {
    if (path != standard_input) return std::fopen(path.c_str(), "rbe");
    return fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "rb");
  }

  [[noreturn]] void refuse_by_errno(std::string_view action) const {
    refuse(path_, fmt::format("cannot be {}: {}", action, std::generic_category().message(errno)));
  }

  std::size_t read(void* to, std::size_t max_bytes) {
    const std::size_t bytes = std::fread(to, 1, max_bytes, file_.get());
    if (std::ferror(file_.get()) != 0) refuse_by_errno("read");
    taken_ += bytes;
    return bytes;
  }

  std::size_t inflate_into(char* to) {
    stream_.next_out = reinterpret_cast<Bytef*>(to);
    stream_.avail_out = block_bytes;
    while (stream_.avail_out > 0) {
      if (stream_.avail_in == 0) {
        stream_.next_in = packed_->data();
        stream_.avail_in = static_cast<uInt>(read(packed_->data(), packed_->size()));
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_BUF_ERROR) break;
      if (status != Z_OK && status != Z_STREAM_END) {
        refuse(path_, fmt::format("is corrupt: gzip reports {}", quote(stream_.msg ? stream_.msg : zError(status))));
      }
      in_member_ = status == Z_OK;
      if (!in_member_) inflateReset(&stream_);
    }
    return block_bytes - stream_.avail_out;
  }

  std::string path_;
  std::unique_ptr<std::FILE, Close> file_;
  std::uintmax_t size_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t given_ = 0;
  bool gzipped_ = false;
  bool in_member_ = false;
  z_stream stream_{};
  std::unique_ptr<Packed> packed_ = std::make_unique_for_overwrite<Packed>();
  std::unique_ptr<Buffer> block_ = std::make_unique_for_overwrite<Buffer>();
  std::unique_ptr<Buffer> other_block_ = std::make_unique_for_overwrite<Buffer>();
};

Input::Input(const std::filesystem::path& path) : reader_{std::make_unique<Reader>(path)} { take(reader_->next()); }

Input::~Input() = default;

bool Input::gzipped() const { return reader_->gzipped(); }

void Input::advance() {
  if (current_.last) {
    current_.bytes = {};
  } else {
    take(next_.get());
  }
}

void Input::take(const Block& block) {
  current_ = block;
  if (!block.last) next_ = std::async(std::launch::async, [this] { return reader_->next(); });
}

}  // namespace braid::trace
