#include "child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "base/c_strings.hpp"
#include "measure.hpp"

namespace braid::bench {
namespace {

std::string last_line_of(const std::filesystem::path& file) {
  std::ifstream lines{file};
  std::string last;
  for (std::string line; std::getline(lines, line);) last = line;
  return last;
}

}  // namespace

/// Linux counts a parent's memory in its child's peak, so a shell starts the program and leaves it to this process.
ChildOutcome run_child(std::vector<std::string> words, const example::ScratchFolder& folder) {
  words.insert(words.begin(), {"sh", "-c", R"("$@" &)", "sh"});
  const std::vector<char*> arguments = detail::pointers_to(words);
  const std::filesystem::path output = folder / "out";
  const std::filesystem::path errors = folder / "errors";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);

  prctl(PR_SET_CHILD_SUBREAPER, 1);
  pid_t shell = 0;
  int status = 0;
  rusage usage{};
  const bool ended = posix_spawnp(&shell, "sh", &actions, nullptr, arguments.data(), environ) == 0 &&
                     waitpid(shell, nullptr, 0) == shell && wait4(-1, &status, 0, &usage) > 0;
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  posix_spawn_file_actions_destroy(&actions);

  return {ended && status == 0, static_cast<double>(usage.ru_maxrss) * 1024, last_line_of(errors)};
}

WaitingChild::WaitingChild(std::vector<std::string> words, std::filesystem::path errors)
    : name_(words.back()), errors_(std::move(errors)) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error{errno, std::generic_category(), "socketpair"};
  socket_ = detail::Descriptor{ends[0]};
  const detail::Descriptor far_end{ends[1]};

  const std::vector<char*> arguments = detail::pointers_to(words);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO})
    posix_spawn_file_actions_adddup2(&actions, far_end.get(), standard);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors_.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  const int error = posix_spawnp(&process_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error{error, std::generic_category(), "cannot start " + words[0]};
}

WaitingChild::~WaitingChild() {
  if (process_ == 0) return;
  kill(process_, SIGTERM);
  waitpid(process_, nullptr, 0);
}

void WaitingChild::resume() { send(socket_.get(), "\n", 1, MSG_NOSIGNAL); }

std::optional<std::string> WaitingChild::read_line() {
  std::string line;
  for (char next = 0; read(socket_.get(), &next, 1) == 1; line += next) {
    if (next == '\n') return line;
  }
  int status = 0;
  if (process_ != 0) waitpid(std::exchange(process_, 0), &status, 0);
  if (status != 0) throw WrongResult{name_ + " failed: " + last_line_of(errors_)};
  return std::nullopt;
}

std::filesystem::path beside_benchmark(const char* name) {
  std::filesystem::path path = std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
  if (!exists(path)) throw std::runtime_error{"this group needs " + path.string()};
  return path;
}

}  // namespace braid::bench
