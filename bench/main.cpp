#include <CLI/CLI.hpp>
#include <algorithm>
#include <braid/braid.hpp>
#include <iostream>
#include <string>
#include <vector>

#include "device/cpu_quota.hpp"
#include "groups.hpp"
#include "measure.hpp"

namespace {

using namespace braid::bench;

constexpr int check_failed = 1;
constexpr int bad_usage_or_input = 2;

struct Group {
  std::string name;
  void (*run)(const Context&);
  bool needs_gpu = true;
};

std::vector<Group> all_groups() {
#ifdef BRAID_HAS_CUDA
  return {{"first-call", first_call},
          {"pinned", pinned_memory},
          {"ordinary", ordinary_memory},
          {"sizes", sizes},
          {"copies", copies},
          {"host-time", host_time},
          {"chain", chain},
          {"graphs", graphs},
          {"graph-memory", graph_memory},
          {"element-wise", element_wise},
          {"divergence", divergence},
#ifdef BRAID_HAS_PROGRAMS
          {"feed", feed},
          {"solver", solver},
          {"server", server},
#endif
          {"model", model_speed, false},
          {"explain", explain_speed, false},
          {"compile", compile_time, false}};
#else
  return {{"model", model_speed, false}, {"explain", explain_speed, false}};
#endif
}

int run(int argc, char** argv) {
  std::vector<Group> groups = all_groups();
  std::vector<std::string> names(groups.size());
  std::ranges::transform(groups, names.begin(), &Group::name);

  Context context;
  std::vector<std::string> only;
  bool json = false;
  bool check = false;
  CLI::App app{"Times braid beside hand-written CUDA, and checks every result.", "braid-bench"};
  app.add_option("--only", only, "Run just these groups")->delimiter(',')->check(CLI::IsMember(names));
  app.add_option("--largest", context.largest_bytes, "The largest size in the groups sizes and explain, such as 4GiB")
      ->transform(CLI::AsSizeValue(false));
  app.add_option("--source", context.source, "braid's source tree, for the group compile")
      ->check(CLI::ExistingDirectory);
  app.add_option("--python", context.python, "A Python that has HolisticTraceAnalysis, for the group explain");
  app.add_flag("--json", json, "Print JSON, and the tables to standard error");
  app.add_flag("--check", check, "Exit with status 1 if a target is missed");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage_or_input;
  }

  std::erase_if(groups, [&](const Group& group) { return !only.empty() && std::ranges::count(only, group.name) == 0; });
  const bool needs_gpu = groups.empty() || std::ranges::any_of(groups, &Group::needs_gpu);
  const std::string device = needs_gpu ? braid::Device::gpu().profile().name : "no GPU used";
  std::ostream& tables = json ? std::cerr : std::cout;
  tables << device << ", " << braid::detail::cpu_quota() << " CPUs\n";

  std::vector<Case> results;
  bool all_met = true;
  context.report = [&](Case result) {
    tables << as_text(result) << std::flush;
    all_met = all_met && std::ranges::all_of(result.targets, &Target::met);
    results.push_back(std::move(result));
  };
  for (const Group& group : groups) group.run(context);
  if (json) std::cout << as_json(device, braid::detail::cpu_quota(), results);
  return check && !all_met ? check_failed : 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "braid-bench: " << error.what() << '\n';
    return dynamic_cast<const WrongResult*>(&error) != nullptr ? check_failed : bad_usage_or_input;
  }
}
