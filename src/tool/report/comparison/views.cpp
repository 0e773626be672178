// A comparison for the terminal and as a page.
#include <fmt/format.h>

#include <cmath>
#include <ostream>

#include "tool/report/comparison.hpp"
#include "tool/report/explanation/timelines.hpp"
#include "tool/report/explanation/verdict.hpp"
#include "tool/report/explanation/words.hpp"
#include "tool/text/quantities.hpp"

namespace braid::report {
namespace {

using explain::Change;
using explain::Comparison;

constexpr std::size_t max_changes_listed = 8;
/// Of the longer run's time.
constexpr double min_change_listed = 0.002;

std::string growth_in_words(Change us) { return (us.growth() < 0 ? "-" : "+") + time_in_words(std::abs(us.growth())); }

std::string time_or_dash(double us) { return us > 0 ? time_in_words(us) : "-"; }

bool changed_enough(Change us, const Comparison& comparison) {
  return std::abs(us.growth()) > min_change_listed * std::max(comparison.time_us.before, comparison.time_us.after);
}

Table promise_table(const Comparison& comparison) {
  Table table{"What had been predicted", {{"Predicted", true}, {"Now", true}, {"Fix"}, {""}}};
  for (const explain::Promise& promise : comparison.promises) {
    table.rows.push_back({time_in_words(promise.predicted_us), time_in_words(comparison.time_us.after),
                          name_of(promise.id),
                          promise.still_recommended ? "still recommended" : "no longer recommended"});
  }
  return table;
}

Table idle_change_table(const Comparison& comparison) {
  Table table{"Idle time by cause", {{"Before", true}, {"After", true}, {"Change", true}, {"Cause"}}};
  for (const auto& [cause, us] : comparison.idle) {
    if (changed_enough(us, comparison))
      table.rows.push_back(
          {time_or_dash(us.before), time_or_dash(us.after), growth_in_words(us), cause_in_words(cause)});
  }
  return table;
}

Table change_table(const char* heading, const char* what, const std::vector<explain::TallyChange>& changes,
                   const Comparison& comparison) {
  Table table{heading, {{"Before", true}, {"After", true}, {"Change", true}, {"Times", true}, {what}}};
  for (const auto& [name, count, us] : changes) {
    if (!changed_enough(us, comparison) || table.rows.size() == max_changes_listed) break;
    std::string times = count_in_words(count.before);
    if (times != count_in_words(count.after)) times += " to " + count_in_words(count.after);
    table.rows.push_back(
        {time_or_dash(us.before), time_or_dash(us.after), growth_in_words(us), times, name_in_words(name)});
  }
  return table;
}

std::vector<Table> change_tables(const Comparison& comparison) {
  std::vector<Table> tables{promise_table(comparison), idle_change_table(comparison),
                            change_table("Kernels that grew or shrank", "Kernel", comparison.kernels, comparison),
                            change_table("Copies that grew or shrank", "Direction", comparison.copies, comparison),
                            change_table("The host's calls that grew or shrank", "Call", comparison.calls, comparison)};
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  return tables;
}

std::vector<Fact> change_facts(const Compared& compared) {
  const Comparison& comparison = compared.comparison;
  const auto fact = [](const char* label, Change us) {
    return Fact{label, time_in_words(us.before) + " to " + time_in_words(us.after), growth_in_words(us)};
  };
  return {fact(comparison.by_steps ? "Step" : "Span", comparison.time_us), fact("Busy", comparison.busy_us),
          fact("Idle", comparison.idle_us)};
}

/// What a reader must know to trust the figures.
Card cautions_of(const Compared& compared) {
  const Comparison& comparison = compared.comparison;
  Card card{"Mind"};
  const auto add = [&](std::string text) { card.lines.push_back({"", std::move(text)}); };
  if (!comparison.by_steps && (compared.before.explanation.steady || compared.after.explanation.steady))
    add("Only one of the runs has a repeating step, so their whole spans are compared, with any set-up.");
  if (comparison.steps_in_one != 1) {
    add(fmt::format(
        "A step of the second run does the work of {} of the first's. The figures are for a step of the first.",
        count_in_words(comparison.steps_in_one)));
  }
  const auto in_both = [](const explain::TallyChange& kernel) {
    return kernel.count.before > 0 && kernel.count.after > 0;
  };
  if (!comparison.kernels.empty() && std::ranges::none_of(comparison.kernels, in_both))
    add("The runs have no kernel in common, so their steps may not do the same work.");
  if (compared.before.trace.files.front().source != compared.after.trace.files.front().source)
    add("The runs were traced by different profilers, which slow the host by different amounts.");
  for (const auto& [run, label] : {std::pair{&compared.before, "first"}, {&compared.after, "second"}}) {
    if (!run->trace.files.front().is_whole())
      add(fmt::format("The {} run's trace was cut short or lost records, so some of its work may be missing.", label));
  }
  const auto gpu_of = [](const Explained& run) {
    return run.trace.devices[run.explanation.devices.front().device].profile.name;
  };
  if (gpu_of(compared.before) != gpu_of(compared.after)) add("The runs were on different GPUs.");
  return card;
}

Timeline recorded_timeline(const Explained& run, bool by_steps, const char* label) {
  const auto& steady = run.explanation.steady;
  Timeline timeline = std::move((by_steps && steady ? chart_of_steps(run, *steady) : chart_of(run)).timelines.front());
  timeline.title.replace(0, timeline.title.find(':'), label);
  return timeline;
}

}  // namespace

std::string verdict_of(const Compared& compared) {
  // Two traces of one program differ by as much.
  constexpr double min_change_told = 0.01;
  const Comparison& comparison = compared.comparison;
  const Change us = comparison.time_us;
  std::string change = "no change to speak of";
  if (comparison.slowdown() >= min_change_told) change = percent(comparison.slowdown()) + " slower";
  if (comparison.slowdown() <= -min_change_told && us.after > 0)
    change = fmt::format("{:.2f} times as fast", us.before / us.after);
  return fmt::format("{}{} became {}: {}.", time_in_words(us.before), comparison.by_steps ? " a step" : "",
                     time_in_words(us.after), change);
}

void write_text(std::ostream& out, const Compared& compared, int width) {
  write_paragraph(out, verdict_of(compared), width);
  std::vector<Fact> facts = change_facts(compared);
  facts.insert(facts.end(), {{"Before", subject_of(compared.before)}, {"After", subject_of(compared.after)}});
  write_facts(out << '\n', facts, width);
  if (const Card cautions = cautions_of(compared); !cautions.lines.empty()) write_card(out << '\n', cautions, width);
  for (const Table& table : change_tables(compared.comparison)) write_table(out << '\n', table, width);
}

void write_html(std::ostream& out, const Compared& compared) {
  Page page{.command = "braid diff",
            .title = verdict_of(compared),
            .facts = change_facts(compared),
            .subtitle = fmt::format("Before: {}. After: {}.", subject_of(compared.before), subject_of(compared.after))};
  if (Card cautions = cautions_of(compared); !cautions.lines.empty()) page.sections.emplace_back(std::move(cautions));
  const bool by_steps = compared.comparison.by_steps;
  Chart chart{.heading = by_steps ? "A few steady steps of each" : "Timelines", .hidden_groups = {operator_group}};
  chart.timelines.push_back(recorded_timeline(compared.before, by_steps, "Before"));
  chart.timelines.push_back(recorded_timeline(compared.after, by_steps, "After"));
  page.sections.emplace_back(std::move(chart));
  for (Table& table : change_tables(compared.comparison)) page.sections.emplace_back(std::move(table));
  write_page(out, page);
}

}  // namespace braid::report
