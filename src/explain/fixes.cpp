#include "explain/fixes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <limits>

#include "explain/replay/script.hpp"
#include "text/quantities.hpp"

namespace braid::explain {
namespace {

/// A replay further off than this is tried again, with more taken from what was observed.
constexpr double good_replay = 0.03;
/// Predictions that differ by less than this share of the span count as equal.
constexpr double near_tie = 0.015;

/// Pinning comes before overlapping, which needs it; graphs come last, as they span what no longer waits.
constexpr std::array<FixId, fix_count> order_of_changes{
    FixId::pin_memory,  FixId::leave_default_stream, FixId::drop_syncs, FixId::overlap_copies,
    FixId::more_queues, FixId::issue_breadth_first,  FixId::use_graph};

struct Extent {
  double start_us = std::numeric_limits<double>::infinity();
  double end_us = -std::numeric_limits<double>::infinity();

  void add(double start, double end) {
    start_us = std::min(start_us, start);
    end_us = std::max(end_us, end);
  }
  [[nodiscard]] double span_us() const { return end_us - start_us; }
};

Extent extent_of(const std::vector<PredictedWork>& times) {
  Extent extent;
  for (const PredictedWork& work : times) extent.add(work.start_us, work.end_us);
  return extent;
}

struct Replay {
  Script script;
  std::vector<PredictedWork> times;
};

Replay best_replay(const trace::Trace& trace, const Part& part, const hardware::Gpu& gpu) {
  Extent recorded;
  for (const Index work : part.work)
    recorded.add(trace::to_us(trace.work[work].start), trace::to_us(trace.work[work].end));
  const auto replay = [&](Reading reading) {
    Replay one{rebuild(trace, part, gpu, reading), {}};
    one.times = run(trace, one.script);
    return one;
  };
  const auto error_us = [&](const Replay& one) {
    return std::abs(extent_of(one.times).span_us() - recorded.span_us());
  };
  Replay first = replay(Reading::by_resources);
  // The first can price more fixes, so it is kept unless it is well off.
  if (error_us(first) <= good_replay * recorded.span_us()) return first;
  Replay second = replay(Reading::by_observation);
  return error_us(first) <= error_us(second) ? std::move(first) : std::move(second);
}

std::vector<Replay> replays_of(const trace::Trace& trace, std::span<const AssumedGpu> gpus) {
  std::vector<std::vector<Index>> calls(trace.processes.size());
  for (Index call = 0; call < trace.calls.size(); ++call) {
    const trace::CallKind kind = trace.calls[call].kind;
    if (kind >= trace::CallKind::record && kind != trace::CallKind::query)
      calls[trace.threads[trace.calls[call].thread].process].push_back(call);
  }
  std::vector<Part> parts(trace.devices.size());
  for (Index work = 0; work < trace.work.size(); ++work)
    parts[trace.streams[trace.work[work].stream].device].work.push_back(work);
  std::vector<Replay> replays;
  for (Index device = 0; device < parts.size(); ++device) {
    Part& part = parts[device];
    part.device = device;
    part.calls = &calls[trace.devices[device].process];
    if (!part.work.empty()) replays.push_back(best_replay(trace, part, gpus[device].gpu));
  }
  return replays;
}

struct Outcome {
  double span_us = 0;
  std::vector<Index> calls = {};
  /// Those that changed something.
  std::vector<FixId> fixes = {};
  std::vector<PredictedWork> work = {};
};

Outcome with_fixes(const trace::Trace& trace, const std::vector<Replay>& replays, const std::vector<FixId>& fixes) {
  Outcome outcome{.work = std::vector<PredictedWork>(trace.work.size())};
  for (const Replay& replay : replays) {
    Script script = replay.script;
    const std::size_t changed_before = outcome.calls.size();
    for (const FixId fix : order_of_changes) {
      if (std::ranges::count(fixes, fix) == 0) continue;
      const std::vector<Index> calls = apply(fix, trace, script);
      outcome.calls.insert(outcome.calls.end(), calls.begin(), calls.end());
      if (!calls.empty() && std::ranges::count(outcome.fixes, fix) == 0) outcome.fixes.push_back(fix);
    }
    const std::vector<PredictedWork> times = outcome.calls.size() == changed_before ? replay.times : run(trace, script);
    for (Index job = 0; job < times.size(); ++job) outcome.work[script.jobs[job].work] = times[job];
  }
  outcome.span_us = extent_of(outcome.work).span_us();
  std::ranges::sort(outcome.calls);
  outcome.calls.erase(std::ranges::unique(outcome.calls).begin(), outcome.calls.end());
  return outcome;
}

std::vector<std::string> assumptions_of(FixId fix, const hardware::Gpu& gpu) {
  switch (fix) {
    case FixId::pin_memory:
      return {fmt::format("Pinned copies run at {:.0f} GB/s, and the memory is pinned once and then reused.",
                          gpu.link.h2d_gbps),
              "The host waits for an asynchronous copy before it touches that memory."};
    case FixId::overlap_copies:
      return {"Uploads alternate between two buffers, and none needs a result of the work before it.",
              "Later kernels do not overwrite what is being downloaded."};
    case FixId::use_graph:
      return {"The launches recur with the same shapes and addresses, and the graph is built once.",
              "Host time of under 0.5 ms between two launches is the cost of launching, and goes."};
    case FixId::drop_syncs:
      return {
          "The host needs no result until the end, and no sync is all that orders two streams. A sync that guards a "
          "read on the host must stay, or the read must move."};
    case FixId::leave_default_stream:
      return {"No work relies on the default stream's barrier for its order."};
    case FixId::more_queues:
      return {
          fmt::format("The program ran with {}, and gets 32.", counted(gpu.profile.hardware_queues, "hardware queue"))};
    case FixId::issue_breadth_first:
      return {"The host can launch in any order that keeps each stream's own and its waits."};
  }
  return {};
}

std::vector<std::string> assumptions_of(const std::vector<Replay>& replays) {
  std::size_t waits = 0;
  double stalls_us = 0;
  for (const Replay& replay : replays) {
    waits += replay.script.inferred_waits;
    stalls_us += replay.script.stalls_us;
  }
  std::vector<std::string> assumptions;
  if (waits != 0)
    assumptions.push_back(counted(waits, "wait") +
                          " between streams had to be inferred, from work that started just as other work ended.");
  if (stalls_us > 0)
    assumptions.push_back("Queued work waited " + time_in_words(stalls_us) +
                          " in all for something that the file does not show; those waits are kept as they were.");
  if (replays.size() > 1)
    assumptions.emplace_back("Each device is replayed apart, so a wait for another device lasts as long as it did.");
  return assumptions;
}

/// More queues and another order mend one fault. Where the model cannot tell their gains apart, the
/// one that changes no code comes first.
void rank(std::vector<Fix>& fixes, double span_us) {
  std::ranges::stable_sort(fixes, {}, &Fix::predicted_span_us);
  const auto order = std::ranges::find(fixes, FixId::issue_breadth_first, &Fix::id);
  const auto queues = std::ranges::find(order, fixes.end(), FixId::more_queues, &Fix::id);
  if (queues == fixes.end() || queues->recommended != order->recommended) return;
  if (queues->predicted_span_us - order->predicted_span_us < near_tie * span_us) std::rotate(order, queues, queues + 1);
}

/// The recommended fixes, and then each that gains only beside them.
Outcome all_together(const trace::Trace& trace, const std::vector<Replay>& replays, const std::vector<Fix>& fixes,
                     Outcome best_alone, double replayed_us) {
  std::vector<FixId> chosen;
  for (const Fix& fix : fixes) {
    if (fix.recommended) chosen.push_back(fix.id);
  }
  Outcome best = chosen.empty() ? Outcome{replayed_us} : std::move(best_alone);
  const auto try_with = [&](std::vector<FixId> more, double least_gain) {
    more.insert(more.end(), best.fixes.begin(), best.fixes.end());
    Outcome outcome = with_fixes(trace, replays, more);
    if (outcome.span_us < best.span_us * (1 - least_gain)) best = std::move(outcome);
  };
  if (chosen.size() > 1) try_with(chosen, 0);
  const auto found = [&](FixId id) { return std::ranges::count(fixes, id, &Fix::id) != 0; };
  const auto is_in = [&](FixId id) { return std::ranges::count(best.fixes, id) != 0; };
  // Each set is tried if its first fix applies; the others may apply only after it.
  using enum FixId;
  for (const std::vector<FixId>& set : std::vector<std::vector<FixId>>{{pin_memory, overlap_copies},
                                                                       {drop_syncs},
                                                                       {drop_syncs, overlap_copies},
                                                                       {drop_syncs, use_graph},
                                                                       {pin_memory, drop_syncs, overlap_copies},
                                                                       {overlap_copies},
                                                                       {use_graph}}) {
    const bool tried_alone = set.size() == 1 && best.fixes.empty();
    if (found(set.front()) && !tried_alone && !std::ranges::all_of(set, is_in)) try_with(set, least_gain_recommended);
  }
  return best;
}

}  // namespace

const char* name_of(FixId id) {
  constexpr std::array<const char*, fix_count> names{"pin-memory",         "overlap-copies",       "use-graph",
                                                     "drop-syncs",         "leave-default-stream", "more-queues",
                                                     "issue-breadth-first"};
  return names.at(static_cast<std::size_t>(id));
}

Prediction predict(const trace::Trace& trace, std::span<const AssumedGpu> gpus) {
  const std::vector<Replay> replays = replays_of(trace, gpus);
  Extent recorded;
  Extent replayed;
  for (const trace::Work& work : trace.work) recorded.add(trace::to_us(work.start), trace::to_us(work.end));
  for (const Replay& replay : replays) replayed.add(extent_of(replay.times).start_us, extent_of(replay.times).end_us);
  Prediction prediction{.replayed_span_us = replayed.span_us(),
                        .together_span_us = recorded.span_us(),
                        .assumptions = assumptions_of(replays)};
  // The replay's own error is no gain of a fix's.
  const double scale = replayed.span_us() > 0 ? recorded.span_us() / replayed.span_us() : 1;

  // Two at a time, which bounds the memory.
  Outcome best{replayed.span_us()};
  const auto alone = [&](std::size_t id) {
    return id < fix_count ? with_fixes(trace, replays, {static_cast<FixId>(id)}) : Outcome{};
  };
  const auto note = [&](Outcome outcome) {
    if (outcome.fixes.empty()) return;
    const FixId id = outcome.fixes.front();
    const bool gains = outcome.span_us < replayed.span_us() * (1 - least_gain_recommended);
    prediction.fixes.push_back(
        {id, outcome.span_us * scale, gains, std::move(outcome.calls), assumptions_of(id, replays.front().script.gpu)});
    if (outcome.span_us < best.span_us) best = std::move(outcome);
  };
  for (std::size_t id = 0; id < fix_count; id += 2) {
    std::future<Outcome> other = std::async(std::launch::async, alone, id + 1);
    note(alone(id));
    note(other.get());
  }
  rank(prediction.fixes, recorded.span_us());

  Outcome together = all_together(trace, replays, prediction.fixes, std::move(best), replayed.span_us());
  if (together.fixes.empty()) return prediction;
  prediction.together = together.fixes;
  prediction.together_span_us = together.span_us * scale;
  prediction.work = std::move(together.work);
  const double shift_us = recorded.start_us - extent_of(prediction.work).start_us;
  for (PredictedWork& work : prediction.work) {
    work.start_us = std::max(work.start_us + shift_us, 0.0);
    work.end_us = std::max(work.end_us + shift_us, work.start_us);
  }
  return prediction;
}

}  // namespace braid::explain
