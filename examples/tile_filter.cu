// Sharpens a PNG one small tile at a time, with five short kernels a tile.
//
//   tile_filter INPUT.png OUTPUT.png
//
// The loop is an ordinary one. Each tile is a batch of the same shape, so the flow can replay one
// graph and patch the first kernel and the last. For a series of images in the same buffers, the
// steps of all the tiles can be kept, and replayed as one graph. The output is 8-bit RGBA, whatever the input.
#include <braid/braid.hpp>
#include <cstdio>
#include <string>
#include <vector>

#include "comparison.hpp"
#include "interruption.hpp"
#include "png_file.hpp"
#include "problems/tile_filter.hpp"
#ifdef __CUDACC__
#include "by_hand/tile_filter.hpp"
#include "plain/tile_filter.hpp"
#endif

namespace {

using namespace example::tiles;
using braid::in, braid::inout, braid::out, example::Image, example::Pixel;

/// A flow makes graphs of up to 2,048 steps.
constexpr std::size_t most_tiles_kept = 2048 / 5;

void sharpen(braid::Flow& flow, const Tile& tile, const Buffer<Pixel>& image, Buffer<Pixel>& result, Scratch& s) {
  flow.for_each(s.luma.size(), Gather{tile}, in(image), out(s.luma));
  flow.for_each(s.across.size(), Blur{padded, 1}, in(s.luma), out(s.across));
  flow.for_each(s.blurred.size(), Blur{side, side}, in(s.across), out(s.blurred));
  flow.for_each(s.detail.size(), Detail{}, in(s.luma), in(s.blurred), out(s.detail));
  flow.for_each(s.detail.size(), Apply{tile}, in(s.detail), in(image.subspan(tile.first_pixel(), tile.extent())),
                inout(result.subspan(tile.first_pixel(), tile.extent())));
}

void add_with_braid(std::vector<example::Version>& versions, braid::Flow& flow, braid::Flow& replaying,
                    const std::vector<Tile>& tiles, const Buffer<Pixel>& image, Buffer<Pixel>& result, Scratch& s) {
  const auto tile_by_tile = [&] {
    for (const Tile& tile : tiles) {
      sharpen(flow, tile, image, result, s);
      flow.submit();
    }
    flow.wait();
  };
  versions.push_back({example::Written::with_braid, "a submit for each tile", tile_by_tile, "a tile"});

  if (tiles.size() > most_tiles_kept) return;
  const braid::FixedBatch all = replaying.keep([&] {
    for (const Tile& tile : tiles) sharpen(replaying, tile, image, result, s);
  });
  const auto at_once = [&replaying, all] {
    replaying.replay(all);
    replaying.wait();
  };
  versions.push_back({example::Written::with_braid, "kept and replayed", at_once, "an image"});
}

// The rest is the comparison.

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
  braid::Flow replaying{device};
  device.copy(image.pixels, source);

  std::vector<example::Version> versions;
#ifdef __CUDACC__
  if (device.is_gpu()) {
    versions.push_back(plain(tiles, source.data(), result.data(), scratch));
    add_by_hand(versions, tiles, source.data(), result.data(), scratch);
  }
#endif
  add_with_braid(versions, flow, replaying, tiles, source, result, scratch);

  const auto reset = [&] {
    example::spoil(device, 0x05, result, scratch.luma, scratch.across, scratch.blurred, scratch.detail);
  };
  const auto judge = [&] {
    device.copy(result, image.pixels);
    return example::Verdict{image.pixels == expected};
  };
  // A flow takes some 25 runs to settle on the quickest graph.
  const example::Trial trial{.reset = reset, .judge = judge, .warm_ups = 25};
  const bool agree = example::compare_versions(versions, example::shortened_on_host(device, trial), report);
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
