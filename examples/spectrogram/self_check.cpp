#include "self_check.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "by_hand.hpp"
#include "comparison.hpp"
#include "reference.hpp"
#include "with_braid.hpp"

namespace example::spectrogram {
namespace {

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, Close>;

/// A pipe, and a thread that writes samples to it until they end or the pipe is destroyed.
class FedPipe {
 public:
  explicit FedPipe(const std::vector<float>& samples) {
    int ends[2];
    if (pipe(ends) != 0) throw std::system_error{errno, std::generic_category(), "cannot make a pipe"};
    reading_.reset(fdopen(ends[0], "rb"));
    OpenFile writing{fdopen(ends[1], "wb")};
    if (!reading_ || !writing) throw std::system_error{errno, std::generic_category(), "cannot open a pipe"};
    writer_ = std::jthread{[&samples, file = std::move(writing)]() mutable {
      std::fwrite(samples.data(), sizeof(float), samples.size(), file.get());
      file.reset();
    }};
  }

  [[nodiscard]] std::FILE* file() const { return reading_.get(); }
  [[nodiscard]] std::string path() const { return "/dev/fd/" + std::to_string(fileno(file())); }

 private:
  std::jthread writer_;
  /// Closed first, which ends a write that waits.
  OpenFile reading_;
};

}  // namespace

bool self_check(std::size_t chunk_size) {
  std::signal(SIGPIPE, SIG_IGN);
  const braid::Device device = braid::Device::best();
  const KnownSignal signal;
  const std::size_t frames = device.is_gpu() ? 50'001 : 1'001;
  std::vector<float> samples(frames * hop);
  signal.fill(0, samples);
  print_device(device);
  std::printf("Signal   %zu samples through a pipe, in chunks of %zu\n", samples.size(), chunk_size);

  const auto agrees = [&](const char* version, const char* how, const auto& run) {
    bool all_agree = true;
    const double ms = median_ms([&] {
      std::size_t done = 0;
      run(FedPipe{samples}, [&](std::span<const float> levels) {
        all_agree = signal.agrees(done, levels) && all_agree;
        done += levels.size() / bins;
      });
      all_agree = all_agree && done == frames;
    });
    print_time(version, ms, how);
    return all_agree;
  };

  bool by_hand_agrees = true;
#ifdef EXAMPLE_HAS_CUFFT
  if (device.is_gpu()) {
    by_hand_agrees = agrees("CUDA", "streams and events, with set-up", [&](const FedPipe& fed, const Write& write) {
      const auto read = [&](std::span<float> room) {
        return std::fread(room.data(), sizeof(float), room.size(), fed.file());
      };
      by_hand(read, write, chunk_size, 4);
    });
  }
#endif
  const bool braid_agrees = agrees("braid", "a pipeline, with set-up", [&](const FedPipe& fed, const Write& write) {
    with_braid(device, braid::File<float>{fed.path()}, braid::Sink<float>{write}, {.chunk_size = chunk_size});
  });
  return by_hand_agrees && braid_agrees;
}

}  // namespace example::spectrogram
