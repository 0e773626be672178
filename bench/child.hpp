// Runs other programs.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/descriptor.hpp"
#include "scratch_folder.hpp"

namespace braid::bench {

struct ChildOutcome {
  bool succeeded = false;
  double peak_bytes = 0;
  /// The last line of its standard error.
  std::string errors;
};

/// Runs a program to its end, with its standard output in the folder's file `out`, and its errors in `errors`.
ChildOutcome run_child(std::vector<std::string> words, const example::ScratchFolder& folder);

/// A running program that writes a line and then waits for one, over and over. Several can so take turns.
class WaitingChild {
 public:
  WaitingChild(std::vector<std::string> words, std::filesystem::path errors);
  WaitingChild(const WaitingChild&) = delete;
  WaitingChild& operator=(const WaitingChild&) = delete;
  /// Kills it if it has not ended.
  ~WaitingChild();

  void resume();
  /// Nothing once it has ended. If it failed, throws `WrongResult` with the last line of its errors.
  std::optional<std::string> read_line();

 private:
  std::string name_;
  std::filesystem::path errors_;
  detail::Descriptor socket_;
  pid_t process_ = 0;
};

/// A program that was built with this one. Throws if it is not there.
std::filesystem::path beside_benchmark(const char* name);

}  // namespace braid::bench
