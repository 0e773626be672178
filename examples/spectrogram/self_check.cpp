#include "self_check.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "by_hand.hpp"
#include "comparison.hpp"
#include "plain.hpp"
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

/// Keeps a run's levels, so that checking them is no part of its time.
class Recording {
 public:
  explicit Recording(std::size_t frames) : levels_(frames * bins) {}

  void clear() {
    std::ranges::fill(levels_, NAN);
    count_ = 0;
  }

  void add(std::span<const float> levels) {
    if (count_ + levels.size() <= levels_.size()) std::ranges::copy(levels, levels_.data() + count_);
    count_ += levels.size();
  }

  [[nodiscard]] bool is_of(const KnownSignal& signal) const {
    return count_ == levels_.size() && signal.agrees(0, levels_);
  }

 private:
  std::vector<float> levels_;
  std::size_t count_ = 0;
};

#ifdef EXAMPLE_HAS_CUFFT
constexpr Design designs[] = {{Launches::streams, Copies::by_engine, 2},
                              {Launches::streams, Copies::by_engine, 4},
                              {Launches::streams, Copies::by_kernel, 4},
                              {Launches::graphs, Copies::by_engine, 4},
                              {Launches::graphs, Copies::by_kernel, 2},
                              {Launches::graphs, Copies::by_kernel, 4},
                              {Launches::graphs_in_one_stream, Copies::by_kernel, 2},
                              {Launches::graphs_in_one_stream, Copies::by_kernel, 4},
                              {Launches::graphs_in_one_stream, Copies::by_kernel, 8}};

/// `samples` must outlive the versions.
std::vector<Version> versions_in_cuda(braid::Device gpu, const std::vector<float>& samples, const Write& write,
                                      std::size_t chunk_size) {
  const auto through_a_pipe = [&samples](const std::function<void(const Read&)>& run) {
    return [&samples, run] {
      const FedPipe fed{samples};
      run([&](std::span<float> room) { return std::fread(room.data(), sizeof(float), room.size(), fed.file()); });
    };
  };
  std::vector<Version> versions;
  versions.push_back({Written::plainly, "blocking copies and the default stream",
                      through_a_pipe([=](const Read& read) { plainly(gpu, read, write, chunk_size); })});
  for (const Design design : designs) {
    versions.push_back({Written::by_hand, design.words(),
                        through_a_pipe([=](const Read& read) { by_hand(gpu, read, write, chunk_size, design); })});
  }
  return versions;
}
#endif

}  // namespace

bool self_check(std::size_t chunk_size) {
  std::signal(SIGPIPE, SIG_IGN);
  const braid::Device device = braid::Device::best();
  const KnownSignal signal;
  // The last chunk is short.
  const std::size_t frames = device.is_gpu() ? 50'001 : 1'001;
  std::vector<float> samples(frames * hop);
  signal.fill(0, samples);
  print_device(device);
  std::printf("Signal   %zu samples through a pipe, in chunks of %zu; times include set-up\n", samples.size(),
              chunk_size);

  Recording recording{frames};
  const Write write = [&](std::span<const float> levels) { recording.add(levels); };
  std::vector<Version> versions;
#ifdef EXAMPLE_HAS_CUFFT
  if (device.is_gpu()) versions = versions_in_cuda(device, samples, write, chunk_size);
#endif
  versions.push_back({Written::with_braid, "a pipeline", [&] {
                        const FedPipe fed{samples};
                        with_braid(device, braid::File<float>{fed.path()}, braid::Sink<float>{write},
                                   {.chunk_size = chunk_size});
                      }});
  // A run has so many chunks that it warms itself up.
  const Trial trial{.reset = [&] { recording.clear(); },
                    .judge = [&] { return Verdict{recording.is_of(signal)}; },
                    .warm_ups = 0,
                    .rounds = 7};
  return compare_versions(versions, shortened_on_host(device, trial));
}

}  // namespace example::spectrogram
