// Low-pass filters a raw float32 file into another, through a pipeline.
//
//   filter_signal OUTPUT [INPUT]
//
// With no input it makes a noisy tone. Every version is timed on scratch files, and once they agree the output gets a
// copy of the result.
#include <braid/braid.hpp>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "comparison.hpp"
#include "interruption.hpp"
#include "plain/filter_signal.hpp"
#include "problems/filter_signal.hpp"
#ifdef __CUDACC__
#include "by_hand/filter_signal.hpp"
#endif

namespace {

namespace fs = std::filesystem;
using namespace example::filter;
using braid::in, braid::out, example::Interruption;

braid::PipelineReport filter_with_braid(braid::Device device, const std::string& input, const std::string& output) {
  return braid::Pipeline{device, {.cancellation = Interruption::cancellation(), .always_time = true}}.run(
      braid::with_halo(in(braid::File<float>{input}), radius, radius), out(braid::File<float>{output}),
      [](braid::Chunk& chunk, braid::Span<const float> x, braid::Span<float> y) {
        chunk.flow().for_each(y.size(), LowPass{chunk.halo(x).before, x.size()}, in(x), out(y));
      });
}

// The rest is the comparison.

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

/// Whether scratch files belong beside `path`. `/dev/stdout` is a link, even when it leads to a file.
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

bool compare(const std::string& output, const char* given_input, std::FILE* report) {
  if (given_input != nullptr && fs::is_other(given_input))
    throw std::runtime_error{std::string{given_input} + " is no regular file, and each version must read it anew"};
  const braid::Device device = braid::Device::best();
  const Interruption interruption;
  const ScratchFolder scratch{is_plain_file(output) ? fs::absolute(output).parent_path() : fs::temp_directory_path()};
  const std::string input = given_input != nullptr ? given_input : scratch / "input";
  const std::string filtered = scratch / "filtered";
  const std::string again = scratch / "again";
  if (given_input == nullptr) make_signal(input, std::size_t{1} << (device.is_gpu() ? 26U : 22U));

  // The first call pins the ring. Every version, the plain one first, must then give its result to the bit.
  const braid::PipelineReport first = filter_with_braid(device, input, filtered);
  example::print_device(device, report);
  std::fprintf(report, "Signal   %zu samples in %zu chunks; braid's first call took %.1f ms\n", first.size,
               first.chunks, first.total_us / 1000);

  braid::PipelineReport last;
  std::vector<example::Version> versions{
      {example::Written::plainly, "serial", [&] { filter_serially(device, input, again); }}};
#ifdef __CUDACC__
  if (device.is_gpu()) add_by_hand(versions, device, input, again);
#endif
  versions.push_back(
      {example::Written::with_braid, "a pipeline", [&] { last = filter_with_braid(device, input, again); }});

  const example::Trial trial{.reset = [&] { fs::remove(again); },
                             .judge = [&] { return example::Verdict{same_samples(filtered, again)}; },
                             .warm_ups = 0,
                             .rounds = device.is_gpu() ? 5 : 1};
  if (!example::compare_versions(versions, trial, report)) return false;
  std::fprintf(report, "Limit    %9.1f ms (in %.1f, filter %.1f, out %.1f: overlap can gain %.2f times)\n",
               last.limit_us / 1000, last.upload_us / 1000, last.compute_us / 1000, last.download_us / 1000,
               last.speedup_limit);

  fs::remove(again);
  std::fprintf(report, "Output   %s%s\n", output.c_str(), pass_on(filtered, output) ? "" : " (partly written)");
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || argc > 3 || *argv[1] == '\0' || *argv[1] == '-') {
    std::fprintf(stderr, "usage: filter_signal OUTPUT [INPUT]\n");
    return 2;
  }
  std::FILE* report = example::report_beside(argv[1]);
  return example::exit_status(
      "filter_signal", [&] { return compare(argv[1], argc == 3 ? argv[2] : nullptr, report); }, report);
}
