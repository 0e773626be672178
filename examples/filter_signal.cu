// Low-pass filters a raw float32 file into another, serially and through a pipeline.
//
//   filter_signal OUTPUT [INPUT]
//
// With no input it makes a noisy tone. Both versions are timed on regular files, so an output that is a pipe, a
// device or a link gets a copy of the result afterwards.
#include <braid/braid.hpp>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "comparison.hpp"
#include "interruption.hpp"

namespace {

namespace fs = std::filesystem;
using braid::in, braid::out, example::Interruption;

constexpr std::size_t radius = 16;

/// `x` holds `length` samples, and output `i` is centred on sample `i + lead`.
struct LowPass {
  BRAID_HOST_DEVICE void operator()(std::size_t i, const float* x, float* y) const {
    float sum = 0;
    for (std::size_t tap = 0; tap <= 2 * radius; ++tap) {
      const std::size_t at = i + lead + tap - radius;  // wraps past `length` before the first sample
      const auto weight = static_cast<float>(tap <= radius ? tap + 1 : (2 * radius) + 1 - tap);
      if (at < length) sum += weight * x[at];
    }
    y[i] = sum / static_cast<float>((radius + 1) * (radius + 1));
  }

  std::size_t lead;
  std::size_t length;
};

braid::PipelineReport filter_with_braid(braid::Device device, const std::string& input, const std::string& output) {
  return braid::Pipeline{device, {.cancellation = Interruption::cancellation(), .always_time = true}}.run(
      braid::with_halo(in(braid::File<float>{input}), radius, radius), out(braid::File<float>{output}),
      [](braid::Chunk& chunk, braid::Span<const float> x, braid::Span<float> y) {
        chunk.flow().for_each(y.size(), LowPass{chunk.halo(x).before, x.size()}, in(x), out(y));
      });
}

// The rest is the plain version, and the comparison.

/// Both the plain version and the comparison work in parts, so that a file of any size fits.
constexpr std::size_t part_size = std::size_t{1} << 26U;

std::size_t samples_in(const std::string& path) { return fs::file_size(path) / sizeof(float); }

std::vector<float> read_samples(const std::string& path, std::size_t first, std::size_t count) {
  Interruption::check();
  std::vector<float> samples(count);
  std::ifstream file{path, std::ios::binary};
  file.seekg(static_cast<std::streamoff>(first * sizeof(float)));
  file.read(reinterpret_cast<char*>(samples.data()), static_cast<std::streamsize>(count * sizeof(float)));
  if (!file) throw std::runtime_error{"cannot read " + path};
  return samples;
}

void write_samples(std::ofstream& file, const std::vector<float>& samples) {
  file.write(reinterpret_cast<const char*>(samples.data()),
             static_cast<std::streamsize>(samples.size() * sizeof(float)));
  if (!file.flush()) throw std::runtime_error{"cannot write a scratch file; is the disk full?"};
}

void filter_serially(braid::Device device, const std::string& input, const std::string& output) {
  const std::size_t total = samples_in(input);
  const braid::Stream stream = braid::Stream::legacy_default(device);
  std::ofstream file{output, std::ios::binary};
  for (std::size_t offset = 0; offset < total; offset += part_size) {
    const std::size_t count = std::min(std::size_t{part_size}, total - offset);
    const std::size_t lead = std::min(std::size_t{radius}, offset);
    const std::vector<float> samples =
        read_samples(input, offset - lead, lead + std::min(count + radius, total - offset));
    std::vector<float> filtered(count);
    braid::Buffer<float> x{device, samples.size()};
    braid::Buffer<float> y{device, count};
    device.copy(samples, x);
    stream.for_each(count, LowPass{lead, x.size()}, in(x), out(y));
    device.copy(y, filtered);
    write_samples(file, filtered);
  }
}

bool same_samples(const std::string& a, const std::string& b) {
  const std::size_t total = samples_in(a);
  bool same = total == samples_in(b);
  for (std::size_t offset = 0; same && offset < total; offset += part_size) {
    const std::size_t count = std::min(std::size_t{part_size}, total - offset);
    same = std::memcmp(read_samples(a, offset, count).data(), read_samples(b, offset, count).data(),
                       count * sizeof(float)) == 0;
  }
  return same;
}

void make_signal(const std::string& path, std::size_t count) {
  std::vector<float> samples(count);
  for (std::size_t i = 0; i < count; ++i) {
    Interruption::check();
    const float noise = static_cast<float>(i * 2654435761U % 1000) / 1000;
    samples[i] = std::sin(static_cast<float>(i % 628) / 100) + noise;
  }
  std::ofstream file{path, std::ios::binary};
  write_samples(file, samples);
}

/// A folder of this program's own, removed with all in it at the end of its scope.
class ScratchFolder {
 public:
  explicit ScratchFolder(const fs::path& parent) : path_(parent / "filter_signal-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw std::system_error{errno, std::generic_category(), "cannot write in " + parent.string()};
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  [[nodiscard]] std::string operator/(const char* name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

/// Whether what is written to `path` can be read back from it. `/dev/stdout` is a link, even when it leads to a file.
bool is_plain_file(const std::string& path) {
  const fs::file_status status = fs::symlink_status(path);
  return !fs::is_symlink(status) && !fs::is_other(status);
}

/// Returns false if a pipe's reader has had enough, which is no failure.
bool pass_on(const std::string& from, const std::string& to) {
  try {
    braid::Pipeline{braid::Device::host(), {.cancellation = Interruption::cancellation()}}.run(
        in(braid::File<float>{from}), out(braid::File<float>{to}),
        [](braid::Chunk& chunk, braid::Span<const float> x, braid::Span<float> y) { chunk.flow().copy(x, y); });
    return true;
  } catch (const braid::Cancelled&) {
    return false;
  }
}

struct Comparison {
  braid::PipelineReport first;
  braid::PipelineReport timed;
  double serial_ms = 0;
  bool agree = false;
  bool written = false;
};

Comparison compare(braid::Device device, const std::string& output, const char* given_input) {
  const Interruption interruption;
  const bool plain = is_plain_file(output);
  const ScratchFolder scratch{plain ? fs::absolute(output).parent_path() : fs::temp_directory_path()};
  const std::string input = given_input != nullptr ? given_input : scratch / "input";
  const std::string serial = scratch / "serial";
  const std::string filtered = plain ? output : scratch / "filtered";
  if (given_input == nullptr) make_signal(input, std::size_t{1} << (device.is_gpu() ? 27U : 23U));

  // A first run starts CUDA, pins the ring and brings the input into the page cache, for both versions.
  Comparison result;
  result.first = filter_with_braid(device, input, serial);
  fs::remove(serial);

  const auto start = std::chrono::steady_clock::now();
  filter_serially(device, input, serial);
  result.serial_ms = std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - start}.count();
  result.timed = filter_with_braid(device, input, filtered);
  result.agree = same_samples(serial, filtered);
  result.written = plain || pass_on(filtered, output);
  return result;
}

void print(std::FILE* report, const Comparison& result, const std::string& output) {
  const braid::PipelineReport& timed = result.timed;
  std::fprintf(report, "Signal   %zu samples in %zu chunks\n", timed.size, timed.chunks);
  std::fprintf(report, "Serial   %9.1f ms\n", result.serial_ms);
  std::fprintf(report, "braid    %9.1f ms (the first call took %.1f ms)\n", timed.total_us / 1000,
               result.first.total_us / 1000);
  std::fprintf(report, "Limit    %9.1f ms (in %.1f, filter %.1f, out %.1f: overlap can gain %.2f times)\n",
               timed.limit_us / 1000, timed.upload_us / 1000, timed.compute_us / 1000, timed.download_us / 1000,
               timed.speedup_limit);
  std::fprintf(report, "Results  %s; %s to %s\n", result.agree ? "agree" : "DIFFER",
               result.written ? "written" : "partly written", output.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || argc > 3 || *argv[1] == '\0') {
    std::fprintf(stderr, "usage: filter_signal OUTPUT [INPUT]\n");
    return 2;
  }
  try {
    std::FILE* report = example::report_beside(argv[1]);
    const braid::Device device = braid::Device::best();
    const Comparison result = compare(device, argv[1], argc == 3 ? argv[2] : nullptr);
    example::print_device(device, report);
    print(report, result, argv[1]);
    return result.agree ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "filter_signal: %s\n", error.what());
    return 2;
  }
}
