// A spectrogram of samples that may never end.
//
//   arecord -t raw -f FLOAT_LE -r 48000 | spectrogram - voice.png
#include <algorithm>
#include <atomic>
#include <braid/error.hpp>
#include <cctype>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "comparison.hpp"
#include "self_check.hpp"
#include "with_braid.hpp"
#ifdef EXAMPLE_HAS_PNG
#include "picture.hpp"
#endif

namespace {

using namespace example::spectrogram;

constexpr const char* usage = R"(usage: spectrogram [INPUT OUTPUT]

INPUT holds raw float32 samples. Every 256 give a frame of 513 float32 levels in decibels, which go
to OUTPUT as they are ready; - is standard input or output. An OUTPUT that ends in .png gets a
picture of the latest 4096 frames when the input ends.

Ctrl-C ends a pipe's input and finishes the output. A second one, or one while a regular file is
read, abandons the run. With no arguments, the program checks and times itself.
)";

/// A sixth of a second of sound at 48 kHz, which is how long a sample may wait for its chunk to fill.
constexpr std::size_t chunk_size = 32 * hop;

braid::Cancellation end_of_input;
braid::Cancellation cancellation;
std::atomic<int> last_signal = 0;

/// `timeout` and other wrappers send one signal twice, so a second counts only after a pause.
void on_signal(int number) {
  using Clock = std::chrono::steady_clock;
  static constinit std::atomic<Clock::time_point> first{};
  const Clock::time_point now = Clock::now();
  Clock::time_point earlier{};
  last_signal = number;
  if (!first.compare_exchange_strong(earlier, now) && now - earlier > std::chrono::milliseconds{500})
    cancellation.request();
  end_of_input.request();
}

/// A regular file has a known length and cannot be ended early, so there the first signal cancels.
void on_signal_with_file(int number) {
  last_signal = number;
  cancellation.request();
}

bool is_png(const std::string& path) {
  const auto same = [](unsigned char given, char lower) { return std::tolower(given) == lower; };
  return path.size() >= 4 && std::equal(path.end() - 4, path.end(), ".png", same);
}

#ifdef EXAMPLE_HAS_PNG
void draw(const braid::File<float>& input, const std::string& output, const braid::PipelineOptions& options) {
  example::check_writable(output);  // now, and not when an hour's feed has gone by
  Picture picture;
  const braid::Sink<float> sink{[&](braid::Span<const float> levels) { picture.add(levels); }};
  with_braid(braid::Device::best(), input, sink, options);
  if (picture.frames() == 0) throw std::runtime_error{"no samples came, and a PNG cannot be empty"};
  example::write_png(picture.image(), output, options.cancellation);
  if (picture.frames() > Picture::max_columns) {
    std::fprintf(stderr, "spectrogram: the picture has the latest %zu of %zu frames\n", Picture::max_columns,
                 picture.frames());
  }
}
#else
void draw(const braid::File<float>& /*input*/, const std::string& output, const braid::PipelineOptions& /*options*/) {
  throw std::runtime_error{"cannot write " + output + ": this build has no libpng; another name gets raw frames"};
}
#endif

void convert(const std::string& input, const std::string& output) {
  std::error_code unreadable;  // the pipeline reports it
  const bool has_length = input != "-" && std::filesystem::is_regular_file(input, unreadable);
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, has_length ? on_signal_with_file : on_signal);

  const braid::PipelineOptions options{
      .chunk_size = chunk_size, .cancellation = &cancellation, .end_of_input = &end_of_input};
  const braid::File<float> samples{input == "-" ? "/dev/stdin" : input};
  if (is_png(output)) return draw(samples, output, options);
  with_braid(braid::Device::best(), samples, braid::File<float>{output == "-" ? "/dev/stdout" : output}, options);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 1) return example::exit_status("spectrogram", [] { return self_check(chunk_size); });
  if (argc != 3) {
    std::fputs(usage, stderr);
    return 2;
  }
  try {
    convert(argv[1], argv[2]);
  } catch (const braid::Cancelled&) {
    // A reader that has had enough is no failure. An abandoned run ends by its signal, as shells expect.
    if (!cancellation.requested()) return 0;
    std::signal(last_signal, SIG_DFL);
    std::raise(last_signal);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "spectrogram: %s\n", error.what());
    return 2;
  }
  return 0;
}
