// Times programs that know nothing of braid, plainly and under `braid run` or `braid check`.
#include <fmt/format.h>
#include <sched.h>

#include <array>
#include <deque>
#include <fstream>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>

#include "child.hpp"
#include "groups.hpp"
#include "measure.hpp"

namespace braid::bench {
namespace {

using Words = std::vector<std::string>;

constexpr double no_loss = 0.97;

/// Times its plain speed. Any other row must only not lose.
double target_of(const std::string& row) {
  static const std::map<std::string, double> targets = {
      {"10,000 short kernels", 2.7},      {"50 short kernels and a read", 2.2}, {"4,000 element-wise operations", 1.7},
      {"a small Llama's generate", 1.35}, {"ResNet-50 on single images", 1.35}, {"training a small MLP", 1.2}};
  return targets.contains(row) ? targets.at(row) : no_loss;
}

/// A program prints a line when it is ready, and one for each row: its name, its time in ms and a checksum, with tabs
/// between them. It waits after each line. So all the processes start together, and then time each row one at a time,
/// which puts drift in the machine on both variants alike.
class Rows {
 public:
  Rows(const Words& before, const Words& program, std::size_t pairs, const Words& subcommand = {"run", "--quiet"}) {
    std::array<Words, 2> starts = {Words{}, Words{beside_benchmark("braid")}};
    starts[1].insert(starts[1].end(), subcommand.begin(), subcommand.end());
    const example::ScratchFolder folder{std::filesystem::temp_directory_path()};
    std::deque<WaitingChild> children;
    for (std::size_t i = 0; i < 2 * pairs; ++i) {
      Words words = before;
      for (const Words& part : {starts.at(i % 2), program}) words.insert(words.end(), part.begin(), part.end());
      children.emplace_back(words, folder / std::to_string(i).c_str());
    }
    for (WaitingChild& child : children) child.read_line();
    for (bool have_ended = false; !have_ended;) {
      in_turn(children.size(), 1, [&](std::size_t i, int /*round*/) {
        children[i].resume();
        const std::optional<std::string> line = have_ended ? std::nullopt : children[i].read_line();
        have_ended = !line;
        if (line) read(*line, i % 2);
      });
    }
    for (WaitingChild& child : children) {
      if (child.read_line()) throw WrongResult{program.back() + " ended early in one of its processes"};
    }
  }

  void report(const Context& context, const std::string& title, bool has_all_cpus) const {
    for (const auto& [name, row] : rows_) {
      if (name.ends_with(pinned_suffix)) continue;
      Case result{fmt::format("{}: {}", title, name),
                  "ms",
                  {summarise("plain", row.ms[0]), summarise("braid run", row.ms[1])},
                  {}};
      const double shimmed = result.measurements[1].median;
      result.targets.push_back({"plain / braid run", result.measurements[0].median / shimmed, Bound::at_least,
                                has_all_cpus ? target_of(name) : no_loss});
      if (const auto pinned = rows_.find(name + pinned_suffix); pinned != rows_.end() && has_all_cpus) {
        result.measurements.push_back(summarise("pinned", pinned->second.ms[0]));
        result.targets.push_back(
            {"pinned / braid run", result.measurements[2].median / shimmed, Bound::at_least, 0.85});
      }
      context.report(result);
    }
  }

  void report_check(const Context& context, double max_slowdown, const std::string& note) const {
    for (const auto& [name, row] : rows_) {
      const std::vector times = {summarise("plain", row.ms[0]), summarise("braid check", row.ms[1])};
      const Target target{"braid check / plain", times[1].median / times[0].median, Bound::at_most, max_slowdown};
      context.report({"Checked: " + name, "ms", times, {target}, {note}});
    }
  }

 private:
  static constexpr const char* pinned_suffix = ", pinned";

  struct Row {
    std::string checksum;
    std::array<std::vector<double>, 2> ms = {};
  };

  void read(const std::string& line, std::size_t variant) {
    std::istringstream fields{line};
    std::string name;
    double ms = 0;
    std::string checksum;
    if (!(std::getline(fields, name, '\t') >> ms >> checksum)) throw WrongResult{"not a row: " + line};
    Row& row = rows_.try_emplace(name, Row{checksum}).first->second;
    if (row.checksum != checksum)
      throw WrongResult{fmt::format("{} gave {} and then {}", name, row.checksum, checksum)};
    row.ms.at(variant).push_back(ms);
  }

  std::map<std::string, Row> rows_;
};

Words on_first_cpus(int count) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::string list;
  for (int cpu = 0; cpu < CPU_SETSIZE && count > 0; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) list += std::to_string(cpu) + (--count > 0 ? "," : "");
  }
  if (list.ends_with(',')) list.pop_back();
  return {"taskset", "--cpu-list", list};
}

void time_start(const Context& context, const std::string& program) {
  const example::ScratchFolder folder{std::filesystem::temp_directory_path()};
  const auto start = [&](const Words& words) {
    if (!run_child(words, folder).succeeded) throw WrongResult{program + " did not start"};
  };
  const std::vector<Measurement> times =
      measure({{"plain", [&] { start({program, "start"}); }},
               {"braid run", [&] { start({beside_benchmark("braid"), "run", program, "start"}); }}},
              {.runs = 7, .scale = 1e3});
  context.report({"A program that only starts CUDA",
                  "ms",
                  times,
                  {{"ms added", times[1].median - times[0].median, Bound::at_most, 50}}});
}

/// A finding fails it, since the programs are correct.
void time_check(const Context& context, const Words& program, double max_slowdown) {
  if (!exists(beside_benchmark("braid").parent_path() / "../lib/braid/libbraid-check.so")) {
    std::cerr << "braid-bench: braid check is left out, since this build lacks NVIDIA's Sanitizer API\n";
    return;
  }
  const example::ScratchFolder folder{std::filesystem::temp_directory_path()};
  const Rows rows{{}, program, 2, {"check", "--json", "--output", folder / "report"}};
  // The time means little if accesses went unseen.
  const auto report = nlohmann::json::parse(std::ifstream{folder / "report"});
  std::string note = report.at("checked").at("kernels").dump() + " kernels were checked";
  for (const nlohmann::json& gap : report.at("unchecked"))
    note += fmt::format("; {}: {}", gap.at("id").get<std::string>(), gap.at("count").dump());
  rows.report_check(context, max_slowdown, note);
}

/// The words that start it, or none if it cannot run.
Words pytorch_program(const Context& context) {
  const example::ScratchFolder folder{std::filesystem::temp_directory_path()};
  const std::string has_packages =
      "from importlib.util import find_spec; assert all(map(find_spec, ['torch', 'torchvision', 'transformers']))";
  if (run_child({context.python, "-c", has_packages}, folder).succeeded)
    return {context.python, context.source + "/bench/unmodified/pytorch.py", context.on_host ? "cpu" : "cuda"};
  std::cerr << "braid-bench: PyTorch is left out, since " << context.python
            << " cannot import torch, torchvision and transformers; --python names another interpreter\n";
  return {};
}

}  // namespace

void unmodified_cuda(const Context& context) {
  const std::string program = beside_benchmark("braid-unmodified");
  Rows{{}, {program}, 5}.report(context, "Unmodified C++", true);
  Rows{on_first_cpus(2), {program, "launches"}, 5}.report(context, "Unmodified C++ on 2 CPUs", false);
  Rows{on_first_cpus(1), {program, "launches"}, 5}.report(context, "Unmodified C++ on 1 CPU", false);
  time_start(context, program);
}

void unmodified_pytorch(const Context& context) {
  if (const Words program = pytorch_program(context); !program.empty())
    Rows{{}, program, context.on_host ? 1U : 3U}.report(context, "Unmodified PyTorch", true);
}

void checked_cuda(const Context& context) { time_check(context, {beside_benchmark("braid-unmodified"), "long"}, 30); }

void checked_pytorch(const Context& context) {
  Words program = pytorch_program(context);
  if (program.empty()) return;
  program.emplace_back("training");
  time_check(context, program, 15);
}

}  // namespace braid::bench
