// A comparison for scripts. docs/diff.md lists the keys, which are kept for good.
#include "tool/text/json.hpp"

#include <ostream>

#include "tool/report/comparison.hpp"

namespace braid::report {
namespace {

constexpr const char* next_item = ",\n  ";

std::string run_json(const Explained& run, double time_us, double busy_us) {
  const auto& steady = run.explanation.steady;
  return json_object({{"path", json_string(run.trace.files.front().path)},
                      {"time_us", json_number(time_us)},
                      {"busy_us", json_number(busy_us)},
                      {"span_us", json_number(run.explanation.totals.span_us)},
                      {"whole", json_bool(run.trace.files.front().is_whole())},
                      {"steps", steady ? std::to_string(steady->steps) : "null"}});
}

std::string change_json(const explain::TallyChange& change) {
  return json_object({{"name", json_string(change.name)},
                      {"before_count", json_number(change.count.before)},
                      {"after_count", json_number(change.count.after)},
                      {"before_us", json_number(change.us.before)},
                      {"after_us", json_number(change.us.after)}});
}

std::string idle_change_json(const explain::IdleChange& change) {
  return json_object({{"cause", json_string(name_of(change.cause))},
                      {"before_us", json_number(change.us.before)},
                      {"after_us", json_number(change.us.after)}});
}

std::string promise_json(const explain::Promise& promise) {
  return json_object({{"id", json_string(name_of(promise.id))},
                      {"predicted_us", json_number(promise.predicted_us)},
                      {"still_recommended", json_bool(promise.still_recommended)}});
}

}  // namespace

void write_json(std::ostream& out, const Compared& compared) {
  const explain::Comparison& comparison = compared.comparison;
  out << json_object({{"verdict", json_string(verdict_of(compared))},
                      {"by", json_string(comparison.by_steps ? "step" : "span")},
                      {"slowdown", json_number(comparison.slowdown())},
                      {"steps_in_one", json_number(comparison.steps_in_one)},
                      {"before", run_json(compared.before, comparison.time_us.before, comparison.busy_us.before)},
                      {"after", run_json(compared.after, comparison.time_us.after, comparison.busy_us.after)},
                      {"predicted", json_array(comparison.promises, promise_json, next_item)},
                      {"idle", json_array(comparison.idle, idle_change_json, next_item)},
                      {"kernels", json_array(comparison.kernels, change_json, next_item)},
                      {"copies", json_array(comparison.copies, change_json, next_item)},
                      {"calls", json_array(comparison.calls, change_json, next_item)}},
                     ",\n ")
      << '\n';
}

}  // namespace braid::report
