#pragma once

#include <algorithm>
#include <array>
#include <chrono>

#include "pipeline/layout.hpp"

namespace braid::detail {

/// Decides whether another thread should issue a feed's chunk while the next is read.
///
/// That adds up to 20 µs to the chunk's latency. So it is done only while the source is not waiting for its data.
class IssueOffload {
 public:
  using Duration = std::chrono::steady_clock::duration;

  void note_read(Duration time) noexcept { read_ = time; }
  /// Only for a chunk that was not handed over.
  void note_issue(Duration time) noexcept {
    issues_ = {time, issues_[0]};
    in_a_row_ = 0;
  }

  /// Asked once for each chunk.
  bool pays() noexcept {
    // One slow issue, such as a graph's building, says nothing of the next.
    const Duration issue = std::min(issues_[0], issues_[1]);
    return read_ > min_offloaded_read && read_ < issues_in_a_waiting_read * issue &&
           ++in_a_row_ < max_offloaded_in_a_row;
  }

 private:
  Duration read_{};
  std::array<Duration, 2> issues_{};
  int in_a_row_ = 0;
};

}  // namespace braid::detail
