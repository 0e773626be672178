// How long nvcc takes over a small file with braid, and over the same program without.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "groups.hpp"
#include "measure.hpp"

namespace braid::bench {
namespace {

void compile(const std::string& source, const char* file) {
  const std::filesystem::path root = std::filesystem::absolute(source);
  const std::filesystem::path path = root / "bench" / "compile" / file;
  if (!exists(path))
    throw std::runtime_error{"there is no " + path.string() + "; name braid's source tree with --source"};
  std::vector<std::string> words{"nvcc",           "-std=c++20", "-O2", "-arch=sm_90", "-I",
                                 root / "include", "-c",         path,  "-o",          "/dev/null"};
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  int status = 0;
  if (posix_spawnp(&child, "nvcc", nullptr, nullptr, arguments.data(), environ) != 0)
    throw std::runtime_error{"nvcc is not on the PATH"};
  if (waitpid(child, &status, 0) != child || status != 0) throw std::runtime_error{"nvcc failed on " + path.string()};
}

}  // namespace

void compile_time(const Context& context) {
  const std::vector<Measurement> times = measure({{"plain CUDA", [&] { compile(context.source, "plain.cu"); }},
                                                  {"braid", [&] { compile(context.source, "with_braid.cu"); }}},
                                                 {.runs = 5});
  context.report({"Compiling a small file",
                  "s",
                  times,
                  {{"braid / plain", times[1].median / times[0].median, Bound::at_most, 3}}});
}

}  // namespace braid::bench
