#include "tool/run/tally.hpp"

#include <algorithm>

#include "tool/text/quantities.hpp"

namespace braid::shim {

std::string Tally::summary() const {
  std::string text;
  const auto say = [&](const std::string& line) { text += "braid run: " + line + '\n'; };
  if (work != 0) {
    say("queued " + std::to_string(queued) + " of " + counted(work, "GPU operation") + "; " +
        counted(in_graphs, "kernel") + " ran in CUDA graphs; answered " + counted(answered, "call") + " from memory");
  }
  if (staged_copies != 0)
    say("staged " + counted(staged_copies, "pageable transfer") + ", " + std::to_string(staged_bytes >> 20U) +
        " MiB in all");
  if (work == 0) return text;

  if (!why_direct.empty()) {
    say("passed calls straight to the driver: " + why_direct);
  } else if (in_per_thread_streams > work / 4) {
    say("held back by per-thread default streams, which no other thread can launch in. Create a stream for that work");
  } else if (work_in_rests > work / 4) {
    say("passed " + counted(work_in_rests, "operation") +
        " straight to the driver, since queueing did not pay: the GPU is the limit, or the CPUs are all busy");
  } else if (work_in_short_runs + bypassed > work / 4) {
    std::uint64_t runs = 0;
    for (const auto& [entry, count] : ends_of_short_runs) runs += count;
    const auto commonest =
        std::ranges::max_element(ends_of_short_runs, {}, [](const auto& each) { return each.second; });
    const Entry* cause = commonest->first;
    say("held back by " + (cause != nullptr ? "a call such as " + cause->name : "a change of thread and stream") +
        " after every " + counted((work_in_short_runs + (runs / 2)) / runs, "operation") +
        ". `braid record` shows more");
  } else if (without_precedent > work / 10) {
    // It takes fewer of these, since each also waits for the queue.
    say("held back by " + counted(without_precedent, "operation") +
        " of a new kind or in a form that braid does not queue, such as a call of " + latest_without_precedent->name);
  } else if (queued == 0 && work <= policy::work_before_queueing) {
    say("passed calls straight to the driver: so few operations would not repay starting the queue");
  }
  return text;
}

}  // namespace braid::shim
