// Sharpens a PNG one small tile at a time, with five short kernels a tile.
//
//   tile_filter INPUT.png OUTPUT.png
//
// The loop is an ordinary one. Each tile is a batch of the same shape, so the flow can replay one
// graph and patch the first kernel and the last. The output is 8-bit RGBA, whatever the input.
#include <algorithm>
#include <braid/braid.hpp>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "comparison.hpp"
#include "interruption.hpp"
#include "png_file.hpp"

namespace {

using braid::Buffer, braid::in, braid::inout, braid::out, example::Image, example::Pixel;

constexpr int side = 64;
constexpr int halo = 2;
constexpr int padded = side + (2 * halo);
/// Smaller differences from the blurred image are noise, and are left alone.
constexpr int noise = 2;

/// A tile's place in its image. Those at the right and the bottom may be narrow or short.
struct Tile {
  int x, y, width, height;
  int image_width, image_height;

  [[nodiscard]] int first_pixel() const { return (y * image_width) + x; }
  /// From the first pixel to the last. One span is cheaper to plan than a `Rect` of many rows.
  [[nodiscard]] int extent() const { return ((height - 1) * image_width) + width; }
};

struct Scratch {
  braid::Device device;
  Buffer<int> luma{device, padded* padded}, across{device, padded* side};
  Buffer<int> blurred{device, side* side}, detail{device, side* side};
};

BRAID_HOST_DEVICE int clamp_to(int value, int last) { return value < 0 ? 0 : (value > last ? last : value); }

BRAID_HOST_DEVICE int luma_of(Pixel p) { return ((54 * p.red) + (183 * p.green) + (19 * p.blue)) / 256; }

BRAID_HOST_DEVICE Pixel brightened(Pixel p, int by) {
  const auto add = [by](int channel) { return static_cast<std::uint8_t>(clamp_to(channel + by, 255)); };
  return {add(p.red), add(p.green), add(p.blue), p.alpha};
}

/// Fills a whole tile and its halo, repeating the image's edge, so the next three kernels never change.
struct Gather {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const Pixel* image, int* luma) const {
    const int x = clamp_to(tile.x - halo + static_cast<int>(i % padded), tile.image_width - 1);
    const int y = clamp_to(tile.y - halo + static_cast<int>(i / padded), tile.image_height - 1);
    luma[i] = luma_of(image[(y * tile.image_width) + x]);
  }
  Tile tile;
};

/// Weighs five values `step` apart by 1, 4, 6, 4 and 1, which makes them 16 times as large.
struct Blur {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const int* from, int* to) const {
    const int* v = from + (i / side * pitch) + (i % side);
    to[i] = v[0] + (4 * v[step]) + (6 * v[2 * step]) + (4 * v[3 * step]) + v[4 * step];
  }
  std::size_t pitch;
  std::size_t step;
};

struct Detail {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const int* luma, const int* blurred, int* detail) const {
    const int difference = luma[((i / side + halo) * padded) + (i % side) + halo] - ((blurred[i] + 128) / 256);
    detail[i] = difference < -noise || difference > noise ? difference : 0;
  }
};

/// `from` and `to` point at the tile's first pixel.
struct Apply {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const int* detail, const Pixel* from, Pixel* to) const {
    const int x = static_cast<int>(i % side);
    const int y = static_cast<int>(i / side);
    const int at = (y * tile.image_width) + x;
    if (x < tile.width && y < tile.height) to[at] = brightened(from[at], detail[i]);
  }
  Tile tile;
};

void sharpen(braid::Flow& flow, const std::vector<Tile>& tiles, const Buffer<Pixel>& image, Buffer<Pixel>& result,
             Scratch& s) {
  for (const Tile& tile : tiles) {
    flow.for_each(s.luma.size(), Gather{tile}, in(image), out(s.luma));
    flow.for_each(s.across.size(), Blur{padded, 1}, in(s.luma), out(s.across));
    flow.for_each(s.blurred.size(), Blur{side, side}, in(s.across), out(s.blurred));
    flow.for_each(s.detail.size(), Detail{}, in(s.luma), in(s.blurred), out(s.detail));
    flow.for_each(s.detail.size(), Apply{tile}, in(s.detail), in(image.subspan(tile.first_pixel(), tile.extent())),
                  inout(result.subspan(tile.first_pixel(), tile.extent())));
    flow.submit();
  }
  flow.wait();
}

// The rest is the plain version, and the comparison.

#ifdef __CUDACC__
void sharpen_plainly(cudaStream_t stream, const std::vector<Tile>& tiles, const Pixel* image, Pixel* result,
                     Scratch& s) {
  using example::launch_each;
  for (const Tile& tile : tiles) {
    launch_each(stream, s.luma.size(), Gather{tile}, image, s.luma.data());
    launch_each(stream, s.across.size(), Blur{padded, 1}, s.luma.data(), s.across.data());
    launch_each(stream, s.blurred.size(), Blur{side, side}, s.across.data(), s.blurred.data());
    launch_each(stream, s.detail.size(), Detail{}, s.luma.data(), s.blurred.data(), s.detail.data());
    launch_each(stream, s.detail.size(), Apply{tile}, s.detail.data(), image + tile.first_pixel(),
                result + tile.first_pixel());
  }
  example::check(cudaStreamSynchronize(stream));
}
#endif

/// The same filter on the CPU, with no tiles and no passes.
std::vector<Pixel> reference(const Image& image) {
  constexpr int weights[] = {1, 4, 6, 4, 1};
  const auto at = [&](int x, int y) {
    return image.pixels[(clamp_to(y, image.height - 1) * image.width) + clamp_to(x, image.width - 1)];
  };
  std::vector<Pixel> result;
  result.reserve(image.pixels.size());
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      int sum = 0;
      for (int dy = -halo; dy <= halo; ++dy) {
        for (int dx = -halo; dx <= halo; ++dx)
          sum += weights[dy + halo] * weights[dx + halo] * luma_of(at(x + dx, y + dy));
      }
      const int difference = luma_of(at(x, y)) - ((sum + 128) / 256);
      result.push_back(brightened(at(x, y), std::abs(difference) > noise ? difference : 0));
    }
  }
  return result;
}

std::vector<Tile> tiles_of(const Image& image) {
  std::vector<Tile> tiles;
  for (int y = 0; y < image.height; y += side) {
    for (int x = 0; x < image.width; x += side) {
      tiles.push_back(
          {x, y, std::min(side, image.width - x), std::min(side, image.height - y), image.width, image.height});
    }
  }
  return tiles;
}

/// Returns false if a pipe's reader has had enough, which is no failure.
bool save(const Image& image, const std::string& output) {
  const example::Interruption interruption;
  try {
    example::write_png(image, output, example::Interruption::cancellation());
    return true;
  } catch (const braid::Cancelled&) {
    return false;
  }
}

bool compare(const std::string& input, const std::string& output, std::FILE* report) {
  Image image = example::read_png(input);
  const std::vector<Tile> tiles = tiles_of(image);
  const std::vector<Pixel> expected = reference(image);
  const braid::Device device = braid::Device::best();
  example::print_device(device, report);
  std::fprintf(report, "Image    %d by %d pixels; tiles: %zu\n", image.width, image.height, tiles.size());

  Buffer<Pixel> source{device, expected.size()};
  Buffer<Pixel> result{device, expected.size()};
  Scratch scratch{device};
  braid::Flow flow{device};
  device.copy(image.pixels, source);

  const auto run = [&](const char* version, const auto& filter) {
    device.copy(source, result);  // so that no version passes on another's work
    example::print_time(version, example::median_ms(filter), "with the image on the device", report);
    device.copy(result, image.pixels);
    return image.pixels == expected;
  };
#ifdef __CUDACC__
  if (device.is_gpu()) {
    const braid::Stream stream{device};
    if (!run("CUDA", [&] { sharpen_plainly(stream.native(), tiles, source.data(), result.data(), scratch); }))
      return false;
  }
#endif
  const bool agree = run("braid", [&] { sharpen(flow, tiles, source, result, scratch); });
  example::print_stats(flow.stats(), report);
  if (!agree) return false;
  if (save(image, output)) std::fprintf(report, "Output   %s\n", output.c_str());
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fprintf(stderr, "usage: tile_filter INPUT.png OUTPUT.png (up to %zu pixels)\n", example::max_pixels);
    return 2;
  }
  std::FILE* report = example::report_beside(argv[2]);
  return example::exit_status("tile_filter", [&] { return compare(argv[1], argv[2], report); }, report);
}
