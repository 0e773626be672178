// Reads any PNG as 8-bit RGBA, and writes one.
#pragma once

#include <png.h>
#include <unistd.h>

#include <cerrno>
#include <csetjmp>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

namespace example {

struct Pixel {
  std::uint8_t red, green, blue, alpha;

  friend bool operator==(const Pixel&, const Pixel&) = default;
};

struct Image {
  int width = 0;
  int height = 0;
  std::vector<Pixel> pixels;
};

/// A file of a few bytes can claim to hold terabytes. This is 256 MiB in memory.
inline constexpr std::size_t max_pixels = std::size_t{8192} * 8192;

/// Uses libpng's row API, because `png_image_finish_read` scrambles interlaced 16-bit files in some releases.
class PngReader {
 public:
  PngReader() = default;
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  /// Returns false and sets `why` if it fails. libpng jumps back here, so no local may have a destructor.
  bool read(std::FILE* file, Image& image) {
    if (info_ == nullptr) throw std::bad_alloc{};
    if (setjmp(png_jmpbuf(png_)) != 0) return false;
    png_init_io(png_, file);
    png_read_info(png_, info_);
    const std::size_t width = png_get_image_width(png_, info_);
    const std::size_t height = png_get_image_height(png_, info_);
    if (width * height > max_pixels) {
      why_ = "it has " + std::to_string(width) + " by " + std::to_string(height) + " pixels, and the limit is " +
             std::to_string(max_pixels) + " in all";
      return false;
    }
    png_set_expand(png_);
    png_set_scale_16(png_);
    png_set_gray_to_rgb(png_);
    png_set_add_alpha(png_, 255, PNG_FILLER_AFTER);
    png_set_alpha_mode(png_, PNG_ALPHA_PNG, PNG_DEFAULT_sRGB);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);

    image = {static_cast<int>(width), static_cast<int>(height), std::vector<Pixel>(width * height)};
    for (int pass = 0; pass < passes; ++pass) {
      for (std::size_t y = 0; y < height; ++y)
        png_read_row(png_, reinterpret_cast<png_bytep>(&image.pixels[y * width]), nullptr);
    }
    return true;
  }

  [[nodiscard]] const std::string& why() const { return why_; }

 private:
  static void on_error(png_structp png, png_const_charp message) {
    *static_cast<std::string*>(png_get_error_ptr(png)) = message;
    png_longjmp(png, 1);
  }
  static void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}

  std::string why_;
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, &why_, on_error, on_warning);
  png_infop info_ = png_create_info_struct(png_);
};

inline Image read_png(const std::string& path) {
  const auto failure = [&](const std::string& why) { return std::runtime_error{"cannot read " + path + ": " + why}; };
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file{std::fopen(path.c_str(), "rb")};
  if (!file) throw failure(std::strerror(errno));
  PngReader reader;
  Image image;
  if (reader.read(file.get(), image)) return image;
  if (std::ferror(file.get()) != 0) throw failure(std::strerror(errno));
  throw failure(std::feof(file.get()) != 0 ? "it is cut short, or not a PNG file" : reader.why());
}

/// Writes beside `path` and then renames, so a failure leaves a file that was there as it was.
inline void write_png(const Image& image, const std::string& path) {
  namespace fs = std::filesystem;
  const auto failure = [&](const std::string& why) { return std::runtime_error{"cannot write " + path + ": " + why}; };
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);
  if (error) throw failure(error.message());
  const fs::file_status old = fs::status(target);
  if (fs::exists(old) && !fs::is_regular_file(old)) throw failure("it is not a regular file");

  const std::string partial = target.string() + ".partial" + std::to_string(getpid());
  std::FILE* file = std::fopen(partial.c_str(), "wbx");
  if (file == nullptr) throw failure(std::strerror(errno));

  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = static_cast<png_uint_32>(image.width);
  png.height = static_cast<png_uint_32>(image.height);
  png.format = PNG_FORMAT_RGBA;
  std::string why;
  if (png_image_write_to_stdio(&png, file, 0, image.pixels.data(), 0, nullptr) == 0) {
    why = std::ferror(file) != 0 ? std::strerror(errno) : png.message;
  }
  if (std::fclose(file) != 0 && why.empty()) why = std::strerror(errno);
  if (fs::exists(old)) fs::permissions(partial, old.permissions(), error);
  if (why.empty() && std::rename(partial.c_str(), target.c_str()) != 0) why = std::strerror(errno);
  if (why.empty()) return;
  std::remove(partial.c_str());
  throw failure(why);
}

}  // namespace example
