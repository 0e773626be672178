// The parts' options. CLI11 is slow to compile, so only `command_line.cpp` includes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>

namespace braid::test {

inline constexpr int check_failed = 1;
inline constexpr int bad_usage = 2;

struct ProgramsPart {
  std::uint64_t count = 100'000;
  std::uint64_t first_seed = 0;
  int threads = 6;
  int steps = 60;
};

struct ThreadsPart {
  int threads = 8;
  double seconds = 30;
};

struct BatchesPart {
  double seconds = 300;
};

struct PipelinePart {
  /// The input's size, in multiples of the device's memory.
  double times = 1.1;
  bool from_memory = false;
};

struct CommandLine {
  /// Set if there is nothing to run: help was asked for, or the usage is wrong.
  std::optional<int> exit_status;
  /// The host device's memory; 0 is for the GPU.
  std::size_t host_mib = 0;
  std::variant<ProgramsPart, ThreadsPart, BatchesPart, PipelinePart> part;
};

CommandLine parse_command_line(int argc, char** argv);

}  // namespace braid::test
