#include "tool/report/explanation/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "tool/explain/fixes/definition.hpp"
#include "tool/text/printable.hpp"
#include "tool/text/quantities.hpp"

namespace braid::report {
namespace {

using explain::FixId;
using explain::IdleCause;

constexpr double max_replay_error = 0.03;
/// Of the span. Anything smaller is not what the verdict opens with.
constexpr double min_share_in_verdict = 0.1;

const char* waiting_in_words(IdleCause cause) {
  switch (cause) {
    case IdleCause::host_late:
      return "waiting for launches";
    case IdleCause::sync:
      return "idle after syncs";
    case IdleCause::blocking_copy:
      return "idle around blocking copies";
    case IdleCause::allocation:
      return "waiting for memory to be allocated or freed";
    case IdleCause::default_stream:
      return "waiting for the default stream";
    case IdleCause::shared_queue:
      return "waiting in shared queues";
    case IdleCause::warm_up:
      return "warming up";
    case IdleCause::other:
      break;
  }
  return "idle between operations";
}

/// The greatest cause that the best fix removes, if that is worth telling, or else the greatest of all.
explain::Idle idle_to_tell(const Explained& explained, const explain::Fix* best) {
  const explain::Figures& figures = explained.explanation.focus();
  for (const explain::Idle& idle : figures.idle) {
    if (share_of(idle.us, figures.totals) < min_share_in_verdict) break;
    if (best != nullptr && removes(*best, explained.trace, idle.cause)) return idle;
  }
  return figures.idle.empty() ? explain::Idle{} : figures.idle.front();
}

/// What a step, or the span, goes to.
std::string diagnosis_of(const Explained& explained, const explain::Fix* best) {
  const explain::Totals& totals = explained.explanation.focus().totals;
  const explain::FixDefinition fix = best == nullptr ? explain::FixDefinition{} : definition_of(best->id);
  const explain::Idle idle = idle_to_tell(explained, best);
  const double waiting = share_of(idle.us, totals);
  const bool removes_it = best != nullptr && removes(*best, explained.trace, idle.cause);
  const double copying = share_of(totals.busy_us - totals.computing_us, totals);
  if (fix.shortens_copying && copying >= std::max(min_share_in_verdict, removes_it ? waiting : 0))
    return percent(copying) + " of it copying while no kernel runs";
  const double awaiting = share_of(explained.explanation.awaited_work_us, totals);
  if (fix.waiting_for != nullptr && awaiting >= explain::min_gain_recommended)
    return fmt::format("{} of it waiting for {}", percent(awaiting), fix.waiting_for);
  if (waiting >= min_share_in_verdict)
    return fmt::format("{} of it {}", percent(waiting), waiting_in_words(idle.cause));
  const std::string busy = "busy for " + percent(share_of(totals.busy_us + totals.unrecorded_us, totals)) + " of it";
  // Only a fix that makes work overlap can beat the busy time.
  const bool overlaps = best != nullptr && best->predicted_step_us * explained.explanation.steps() <
                                               (1 - explain::min_gain_recommended) * totals.busy_us;
  return !overlaps || fix.serialised_because == nullptr ? busy : busy + ", but " + fix.serialised_because;
}

/// That of the finding about the most time. Beside fixes, it must be about far more than they gain.
std::string remark_of(const explain::Explanation& explanation) {
  constexpr double min_share_beside_fixes = 0.5;
  const explain::Prediction& prediction = explanation.prediction;
  double share = 0;
  if (!prediction.together.empty())
    share = std::max(min_share_beside_fixes, 2 * (1 - (prediction.together_step_us / explanation.time_us())));
  std::string remark;
  for (const explain::Finding& finding : explanation.findings) {
    if (finding.remark.empty() || finding.share < share) continue;
    share = finding.share;
    remark = printable(finding.remark);
  }
  return remark;
}

/// Why the GPU's idle time stays, if there is enough to speak of. Such a GPU is not healthy, even if no fix helps.
std::string unfixed_idle_in_words(const Explained& explained) {
  const explain::Idle idle = idle_to_tell(explained, nullptr);
  if (share_of(idle.us, explained.explanation.focus().totals) < min_share_in_verdict) return {};
  if (idle.cause == IdleCause::warm_up) return " Nothing to fix; select a later part to see the steady run.";
  if (idle.cause == IdleCause::host_late) return " Nothing to fix in the CUDA calls: look at the host's other work.";
  return " Nothing to fix that the model can find.";
}

/// The best fix, where to make it, and all the fixes if they gain more.
std::string fixes_in_verdict(const Explained& explained, const explain::Fix* best) {
  constexpr std::size_t max_line_bytes = 80;
  constexpr double min_further_gain = 0.02;
  const explain::Prediction& prediction = explained.explanation.prediction;
  const std::string together = " together: " + time_in_words(prediction.together_step_us) + ".";
  std::string text =
      best == nullptr
          ? " With " + fixes_in_words(prediction.together) + together
          : fmt::format(" {}: {}.", advice_for(*best, explained.trace, explained.explanation.traits).outcome,
                        time_of(*best));
  if (const std::string_view line = explained.explanation.first_line; !line.empty() && !line.ends_with("(0): ?"))
    text += " Start at " + printable(line.substr(line.substr(0, line.find('(')).rfind('/') + 1), max_line_bytes) + ".";
  if (best != nullptr && prediction.together.size() > 1 &&
      prediction.together_step_us < best->predicted_step_us * (1 - min_further_gain))
    text += fmt::format(" With {} fixes{}", prediction.together.size(), together);
  return text;
}

/// For a trace with no CUDA calls either.
const char* way_to_trace_cuda(const trace::Trace& trace) {
  if (!trace.calls.empty() || trace.files.empty()) return "";
  switch (trace.files.front().source) {
    case trace::Source::nsight:
      return " It has no CUDA calls either: was it made with --trace=cuda?";
    case trace::Source::pytorch:
      return " It has no CUDA calls either: was it made with ProfilerActivity.CUDA?";
    default:
      return "";
  }
}

std::string parts_in_words(const explain::Explanation& explanation, const explain::SteadyFigures& steady) {
  // Of the span.
  constexpr double min_part_told = 0.005;
  std::vector<std::string> parts;
  for (const auto& [name, us] : {std::pair{"set-up", steady.loop_us},
                                 {"warm-up", steady.from_us - steady.loop_us},
                                 {"steps", steady.totals.span_us},
                                 {"pauses and other work", steady.to_us - steady.from_us - steady.totals.span_us},
                                 {"the end", explanation.totals.span_us - steady.to_us}}) {
    if (share_of(us, explanation.totals) >= min_part_told)
      parts.push_back(fmt::format("{} {}", name, time_in_words(us)));
  }
  return "of which " + listed(parts);
}

bool is_narrowed(const explain::Selection& selection) {
  return selection.device || selection.from_us || selection.to_us || selection.range || selection.step;
}

double replay_error(const explain::Explanation& explanation) {
  return std::abs(gain_of(explanation.prediction.replayed_span_us, explanation.totals));
}

}  // namespace

double share_of(double us, const explain::Totals& totals) { return totals.span_us > 0 ? us / totals.span_us : 0; }

double gain_of(double predicted_us, const explain::Totals& totals) {
  return share_of(totals.span_us - predicted_us, totals);
}

double gain_together(const explain::Explanation& explanation) {
  return std::max(gain_of(explanation.prediction.together_span_us, explanation.totals), 0.0);
}

double overlap_of(const explain::Totals& totals) { return totals.busy_us > 0 ? totals.work_us / totals.busy_us : 0; }

std::string time_of(const explain::Fix& fix) {
  if (!fix.bounds || fix.bounds->reason == explain::Bounds::Reason::host_speed)
    return time_in_words(fix.predicted_step_us);
  return fmt::format("about {} ({} to {})", time_in_words(fix.predicted_step_us),
                     time_in_words(fix.bounds->low_step_us), time_in_words(fix.bounds->high_step_us));
}

const char* reason_in_words(explain::Bounds::Reason reason) {
  switch (reason) {
    case explain::Bounds::Reason::sharing:
      return "The gain rests on kernels sharing the GPU, which the trace never shows. Those that are bound by memory "
             "gain little by it.";
    case explain::Bounds::Reason::hidden_wait:
      return "The trace cannot show how much of the host's time around these waits goes with them.";
    case explain::Bounds::Reason::host_speed:
      break;
  }
  return "The result depends on the host's speed, which varies from step to step in this trace.";
}

std::string fixes_in_words(const std::vector<FixId>& ids) {
  std::vector<std::string> names;
  names.reserve(ids.size());
  for (const FixId id : ids) names.emplace_back(name_of(id));
  return listed(names);
}

std::vector<std::string> devices_in_words(const Explained& explained) {
  const trace::Trace& trace = explained.trace;
  std::map<int, std::size_t> with_number;
  for (const explain::DeviceTotals& each : explained.explanation.devices)
    ++with_number[trace.devices[each.device].number];
  std::vector<std::string> names;
  for (const trace::Device& device : trace.devices) {
    names.push_back(fmt::format("GPU {}", device.number));
    if (with_number[device.number] == 1) continue;
    const trace::Process& process = trace.processes[device.process];
    names.back() +=
        process.rank ? fmt::format(" of rank {}", *process.rank) : fmt::format(" of process {}", process.id);
  }
  return names;
}

std::string verdict_of(const Explained& explained) {
  if (explained.trace.work.empty()) {
    const auto launches = std::ranges::count_if(explained.trace.calls, [](const trace::Call& call) {
      return call.kind == trace::CallKind::launch || call.kind == trace::CallKind::graph_launch;
    });
    if (launches > 0)
      return fmt::format("The trace has {} launch{}, but none of the GPU's work was recorded.", launches,
                         launches == 1 ? "" : "es");
    if (is_narrowed(explained.selection)) return "No GPU work in this part of the trace.";
    return std::string{"No GPU work in this trace."} + way_to_trace_cuda(explained.trace);
  }
  const explain::Explanation& explanation = explained.explanation;
  const explain::Prediction& prediction = explanation.prediction;
  const auto found = std::ranges::find(prediction.fixes, true, &explain::Fix::recommended);
  const explain::Fix* best = found == prediction.fixes.end() ? nullptr : &*found;

  const std::string opening = fmt::format("{}{}, {}.", time_in_words(explanation.time_us()),
                                          explanation.steady ? " a step" : "", diagnosis_of(explained, best));
  const std::string advice = best != nullptr || prediction.together.size() > 1 ? fixes_in_verdict(explained, best)
                                                                               : unfixed_idle_in_words(explained);
  const std::string remark = remark_of(explanation);
  if (remark.empty()) return opening + (advice.empty() ? " Nothing to fix." : advice);
  return opening + (advice.empty() ? " No waits to fix, but " : advice + " Also, ") + remark + ".";
}

std::string subject_of(const Explained& explained) {
  const auto& [trace, explanation, selection] = explained;
  std::string text;
  if (!trace.files.empty()) text = printable(std::filesystem::path{trace.files.front().path}.filename().string());
  if (trace.files.size() > 1) text += " and " + counted(trace.files.size() - 1, "more file");
  if (selection.device) text += fmt::format(", GPU {}", *selection.device);
  if (selection.range) text += ", range " + quote(*selection.range);
  if (selection.step) text += fmt::format(", step {}", *selection.step);
  if (selection.from_us) text += ", from " + time_in_words(*selection.from_us);
  if (selection.to_us) text += ", up to " + time_in_words(*selection.to_us);
  if (trace.work.empty()) return text;

  const explain::Totals& totals = explanation.totals;
  std::vector<std::string> counts;
  if (totals.kernels > 0) counts.push_back(counted(totals.kernels, "kernel"));
  if (totals.copies > 0) counts.push_back(fmt::format("{} {}", totals.copies, totals.copies == 1 ? "copy" : "copies"));
  if (totals.memsets > 0) counts.push_back(counted(totals.memsets, "memset"));
  if (totals.graphs > 0) counts.push_back(counted(totals.graphs, "whole graph"));
  text += fmt::format(": {} in {}", listed(counts), counted(totals.streams, "stream"));
  if (explanation.devices.size() != 1) return text + " on " + counted(explanation.devices.size(), "GPU");
  const std::string& name = trace.devices[explanation.devices.front().device].profile.name;
  return name.empty() ? text : text + " on " + printable(name);
}

std::vector<Fact> facts_of(const Explained& explained) {
  if (explained.trace.work.empty()) return {};
  const explain::Explanation& explanation = explained.explanation;
  const explain::Totals& totals = explanation.focus().totals;
  const std::optional<explain::SteadyFigures>& steady = explanation.steady;
  const auto each = [&](double us) { return time_in_words(us / explanation.steps()); };
  const auto share = [&](double us, const char* of_several) {
    return percent(share_of(us, totals)) + (explanation.devices.size() > 1 ? of_several
                                            : steady                       ? " of a step"
                                                                           : " of the span");
  };
  std::vector<Fact> facts;
  if (steady) {
    // Steps that differ by less are alike.
    constexpr double min_spread = 1.25;
    std::string remark = "the mean of " + counted(steady->steps, "steady step");
    if (steady->slow_step_us > min_spread * steady->fast_step_us)
      remark +=
          fmt::format("; most take {} to {}", time_in_words(steady->fast_step_us), time_in_words(steady->slow_step_us));
    facts.push_back({"Step", time_in_words(steady->step_us), remark});
  } else {
    facts.push_back({"Span", time_in_words(totals.span_us), "from the first work to the last"});
  }
  facts.push_back({"Busy", each(totals.busy_us), share(totals.busy_us, " on some GPU")});
  facts.push_back({"Idle", each(totals.idle_us()), share(totals.idle_us(), " on all GPUs at once")});
  if (share_of(totals.unrecorded_us, totals) >= 0.01)
    facts.push_back({"Unseen", each(totals.unrecorded_us), "in launched work that the file lacks"});
  facts.push_back({"Overlap", fmt::format("{:.2f}×", overlap_of(totals)), "operations at once while busy"});
  facts.push_back({"Limit", each(totals.limit_us), "with perfect overlap, at the recorded speeds"});
  if (steady)
    facts.push_back({"Span", time_in_words(explanation.totals.span_us), parts_in_words(explanation, *steady)});
  facts.push_back({"Replay", time_in_words(explanation.prediction.replayed_span_us),
                   fmt::format("unchanged in the model: {:.1f}% off", replay_error(explanation) * 100)});
  return facts;
}

std::string replay_warning(const explain::Explanation& explanation) {
  const double error = replay_error(explanation);
  if (error <= max_replay_error) return {};
  return fmt::format("Warning: the model's replay of this run is {:.1f}% off, so the predictions may be off as much.",
                     error * 100);
}

}  // namespace braid::report
