#include "results.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace braid::bench {

std::string as_text(const Case& result) {
  std::string text = fmt::format("\n{} ({})\n", result.name, result.unit);
  for (const Measurement& each : result.measurements) {
    text += fmt::format("  {:<44}{:>11.3f}", each.name, each.median);
    text += each.runs == 1 ? "\n" : fmt::format("  ({:.3f} to {:.3f}, {} runs)\n", each.min, each.max, each.runs);
  }
  for (const Target& target : result.targets) {
    text += fmt::format("  {:<7}{}: {:.3f}, {} {:.4g}\n", target.met() ? "met" : "MISSED", target.what, target.value,
                        target.bound == Bound::at_most ? "at most" : "at least", target.limit);
  }
  for (const std::string& note : result.notes) text += fmt::format("  {:<7}{}\n", "note", note);
  return text;
}

std::string as_json(const std::string& device, unsigned cpus, const std::vector<Case>& results) {
  using Json = nlohmann::ordered_json;
  Json cases = Json::array();
  for (const Case& result : results) {
    Json measurements = Json::array();
    for (const Measurement& each : result.measurements) {
      measurements.push_back(
          {{"name", each.name}, {"median", each.median}, {"min", each.min}, {"max", each.max}, {"runs", each.runs}});
    }
    Json targets = Json::array();
    for (const Target& target : result.targets) {
      targets.push_back({{"what", target.what},
                         {"value", target.value},
                         {target.bound == Bound::at_most ? "at_most" : "at_least", target.limit},
                         {"met", target.met()}});
    }
    cases.push_back({{"name", result.name},
                     {"unit", result.unit},
                     {"measurements", measurements},
                     {"targets", targets},
                     {"notes", result.notes}});
  }
  return Json{{"device", device}, {"cpus", cpus}, {"cases", cases}}.dump(2) + "\n";
}

}  // namespace braid::bench
