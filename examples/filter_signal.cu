// Low-pass filters a raw float32 file into another, serially and through a pipeline.
//
//   filter_signal OUTPUT [INPUT]
//
// With no input it makes a noisy tone beside the output.
#include <braid/braid.hpp>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using braid::in, braid::out;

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
  return braid::Pipeline{device, {.always_time = true}}.run(
      braid::with_halo(in(braid::File<float>{input}), radius, radius), out(braid::File<float>{output}),
      [](braid::Chunk& chunk, braid::Span<const float> x, braid::Span<float> y) {
        chunk.flow().for_each(y.size(), LowPass{chunk.halo(x).before, x.size()}, in(x), out(y));
      });
}

// The rest is the plain version, and the comparison.

/// Both the plain version and the comparison work in parts, so that a file of any size fits.
constexpr std::size_t part_size = std::size_t{1} << 26U;

std::size_t samples_in(const std::string& path) { return std::filesystem::file_size(path) / sizeof(float); }

std::vector<float> read_samples(const std::string& path, std::size_t first, std::size_t count) {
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
  if (!file.flush())
    throw std::runtime_error{"cannot write beside the output; is the folder there, and the disk not full?"};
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
    const float noise = static_cast<float>(i * 2654435761U % 1000) / 1000;
    samples[i] = std::sin(static_cast<float>(i % 628) / 100) + noise;
  }
  std::ofstream file{path, std::ios::binary};
  write_samples(file, samples);
}

/// A file of this program's own beside the output, removed at the end of its scope.
class ScratchFile {
 public:
  explicit ScratchFile(std::string stem) : path_(std::move(stem)) {
    while (std::filesystem::exists(path_)) path_ += "~";
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { std::remove(path_.c_str()); }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

int compare(const std::string& output, const char* given_input) {
  const braid::Device device = braid::Device::best();
  const ScratchFile made{output + ".input"};
  const ScratchFile serial{output + ".serial"};
  const std::string input = given_input != nullptr ? given_input : made.path();
  if (given_input == nullptr) make_signal(input, std::size_t{1} << (device.is_gpu() ? 27U : 23U));

  // A first run starts CUDA, pins the ring and brings the input into the page cache, for both versions.
  const braid::PipelineReport first = filter_with_braid(device, input, serial.path());
  std::remove(serial.path().c_str());

  const auto start = std::chrono::steady_clock::now();
  filter_serially(device, input, serial.path());
  const double serial_ms = std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - start}.count();
  const braid::PipelineReport report = filter_with_braid(device, input, output);

  std::printf("Device   %s%s\n", device.profile().name.c_str(),
              device.is_gpu() ? "" : " (no GPU: these times are the CPU's)");
  std::printf("Signal   %zu samples in %zu chunks\n", report.size, report.chunks);
  std::printf("Serial   %9.1f ms\n", serial_ms);
  std::printf("braid    %9.1f ms (the first call took %.1f ms)\n", report.total_us / 1000, first.total_us / 1000);
  std::printf("Limit    %9.1f ms (in %.1f, filter %.1f, out %.1f: overlap can gain %.2f times)\n",
              report.limit_us / 1000, report.upload_us / 1000, report.compute_us / 1000, report.download_us / 1000,
              report.speedup_limit);
  const bool agree = same_samples(serial.path(), output);
  std::printf("Results  %s; written to %s\n", agree ? "agree" : "DIFFER", output.c_str());
  return agree ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || argc > 3) {
    std::fprintf(stderr, "usage: filter_signal OUTPUT [INPUT]\n");
    return 2;
  }
  try {
    return compare(argv[1], argc == 3 ? argv[2] : nullptr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "filter_signal: %s\n", error.what());
    return 2;
  }
}
