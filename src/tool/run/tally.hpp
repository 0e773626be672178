#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "tool/run/calls.hpp"
#include "tool/run/settings.hpp"
#include "tool/run/source.hpp"

namespace braid::shim {

/// What the program did and what became of it. A run is the work between two calls that wait for the queue, as work of
/// another thread in another stream does too.
struct Tally {
  void note_work(const Source& source) {
    if (source.thread != latest.thread && source.stream != latest.stream) end_run(nullptr);
    latest = source;
    ++work;
    ++in_run;
    if (source.stream == cu::per_thread_stream) ++in_per_thread_streams;
  }
  void note_no_precedent(const Entry& entry) {
    ++without_precedent;
    latest_without_precedent = &entry;
  }
  void note_wait(const Entry& entry) { end_run(&entry); }
  void end_run(const Entry* cause) {
    if (in_run == 0) return;
    if (in_run < policy::min_run) {
      ++ends_of_short_runs[cause];
      work_in_short_runs += in_run;
    }
    short_runs_in_a_row = in_run < policy::min_run && cause != nullptr ? short_runs_in_a_row + 1 : 0;
    last_run = in_run;
    in_run = 0;
  }
  void note_bypassed(std::uint64_t count, bool in_rest) {
    work += count;
    (in_rest ? work_in_rests : bypassed) += count;
    short_runs_in_a_row = 0;
  }
  [[nodiscard]] bool is_in_long_run() const { return in_run >= policy::min_run || last_run >= policy::min_run; }

  /// A few lines for the user; none if the program gave the GPU no work.
  [[nodiscard]] std::string summary() const;

  Source latest;
  std::uint64_t in_run = 0;
  std::uint64_t last_run = 0;
  /// Of those that a call ended.
  std::uint64_t short_runs_in_a_row = 0;

  std::uint64_t work = 0;
  std::uint64_t queued = 0;
  std::uint64_t in_graphs = 0;
  std::uint64_t in_per_thread_streams = 0;
  std::uint64_t without_precedent = 0;
  const Entry* latest_without_precedent = nullptr;
  std::uint64_t work_in_rests = 0;
  std::uint64_t work_in_short_runs = 0;
  /// In more short runs, whose ends were not noted.
  std::uint64_t bypassed = 0;
  /// Null stands for a change of thread.
  std::unordered_map<const Entry*, std::uint64_t> ends_of_short_runs;
  std::uint64_t answered = 0;
  std::uint64_t staged_copies = 0;
  std::uint64_t staged_bytes = 0;
  /// Why nothing is queued any more, if so.
  std::string why_direct;
};

}  // namespace braid::shim
