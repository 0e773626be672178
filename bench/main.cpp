#include <CLI/CLI.hpp>
#include <algorithm>
#include <braid/braid.hpp>
#include <cstdint>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/cpu_quota.hpp"
#include "base/shortcuts.hpp"
#include "groups.hpp"
#include "measure.hpp"
#include "partial_output.hpp"

namespace {

using namespace braid::bench;

constexpr int check_failed = 1;
constexpr int bad_usage_or_input = 2;

/// `any_device` runs on the host device too, with fewer baselines.
enum class Needs : std::uint8_t { gpu, any_device, nothing };

struct Group {
  std::string name;
  void (*run)(const Context&);
  Needs needs = Needs::gpu;
};

std::vector<Group> all_groups() {
#ifdef BRAID_HAS_CUDA
  return {{"first-call", first_call},
          {"pinned", pinned_memory},
          {"ordinary", pageable_memory},
          {"sizes", sizes},
          {"copies", copies},
          {"host-time", host_time},
          {"chain", chain},
          {"graphs", graphs},
          {"graph-memory", graph_memory},
          {"porting", porting},
          {"element-wise", element_wise},
          {"divergence", divergence},
          {"shortcuts", shortcuts, Needs::any_device},
          {"run", unmodified_cuda},
          {"run-pytorch", unmodified_pytorch, Needs::any_device},
#ifdef BRAID_HAS_EXAMPLES
          {"feed", feed},
          {"solver", solver},
          {"server", server},
          {"filter-signal", filter_signal_example, Needs::any_device},
          {"conjugate-gradients", conjugate_gradients_example, Needs::any_device},
          {"tile-filter", tile_filter_example, Needs::any_device},
          {"particles", particles_example, Needs::any_device},
          {"explicit-graphs", explicit_graphs_example, Needs::any_device},
          {"spectrogram", spectrogram_example, Needs::any_device},
          {"inference", inference_example},
          {"two-products", two_products_example},
          {"heat", heat_example},
          {"tutorial", tutorial_example},
          {"server-graphs", server_graphs},
#endif
          {"check", checked_cuda},
          {"check-pytorch", checked_pytorch},
          {"model", model_speed, Needs::nothing},
          {"explain", explain_speed, Needs::nothing},
          {"compile", compile_time, Needs::nothing}};
#else
  return {{"model", model_speed, Needs::nothing}, {"explain", explain_speed, Needs::nothing}};
#endif
}

std::vector<std::string> shortcut_names() {
  std::vector<std::string> names(braid::detail::all_shortcuts.size());
  std::ranges::transform(braid::detail::all_shortcuts, names.begin(), &braid::detail::ShortcutInfo::name);
  return names;
}

braid::detail::Shortcuts all_but(const std::vector<std::string>& names) {
  braid::detail::Shortcuts rest;
  for (const braid::detail::ShortcutInfo& info : braid::detail::all_shortcuts) {
    if (std::ranges::count(names, info.name) != 0) rest = rest.without(info.shortcut);
  }
  return rest;
}

/// Prints it too.
int status_after(const std::exception& error, const std::string& where = "") {
  std::cerr << "braid-bench: " << where << error.what() << '\n';
  return dynamic_cast<const WrongResult*>(&error) != nullptr ? check_failed : bad_usage_or_input;
}

int run_groups(int argc, char** argv) {
  std::vector<Group> groups = all_groups();
  std::vector<std::string> names(groups.size());
  std::ranges::transform(groups, names.begin(), &Group::name);

  Context context;
  std::vector<std::string> only;
  std::vector<std::string> without;
  bool json = false;
  bool check = false;
  CLI::App app{"Times braid beside plain and hand-tuned CUDA, and checks every result.", "braid-bench"};
  app.add_option("--only", only, "Run just these groups")->delimiter(',')->check(CLI::IsMember(names));
  app.add_option("--without", without, "Switch these of braid's shortcuts off")
      ->delimiter(',')
      ->check(CLI::IsMember(shortcut_names()));
  app.add_option("--shortcuts", context.shortcuts, "Time just these in the group shortcuts")
      ->delimiter(',')
      ->check(CLI::IsMember(shortcut_names()));
  app.add_option("--largest", context.largest_bytes, "The largest size in the groups sizes and explain, such as 4GiB")
      ->transform(CLI::AsSizeValue(false));
  app.add_option("--source", context.source, "braid's source tree, for the groups compile and *-pytorch")
      ->check(CLI::ExistingDirectory);
  app.add_option("--python", context.python,
                 "A Python with PyTorch for *-pytorch, or HolisticTraceAnalysis for explain");
  app.add_flag("--host", context.on_host, "Check the groups that can run on the host device; the times mean nothing");
  app.add_flag("--json", json, "Print JSON, and the tables to standard error");
  app.add_flag("--check", check, "Exit with status 1 if a target is missed");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage_or_input;
  }

  std::erase_if(groups, [&](const Group& group) { return !only.empty() && std::ranges::count(only, group.name) == 0; });
  if (context.on_host) {
    std::erase_if(groups, [](const Group& group) { return group.needs != Needs::any_device; });
    if (groups.empty()) throw std::invalid_argument{"none of these groups runs on the host device; leave --host out"};
  }
  const bool needs_device =
      only.empty() || std::ranges::any_of(groups, [](const Group& group) { return group.needs != Needs::nothing; });
  const std::string device = needs_device ? context.device().profile().name : "no GPU used";
  std::ostream& tables = json ? std::cerr : std::cout;
  tables << device << ", " << braid::detail::cpu_quota() << " CPUs";
  for (const std::string& name : without) tables << ", without " << name;
  tables << '\n';
  const braid::detail::ShortcutScope scope{all_but(without)};

  std::vector<Case> results;
  bool all_met = true;
  const auto json_so_far = [&] { return as_json(device, braid::detail::cpu_quota(), without, results); };
  std::optional<PartialOutput> partial{std::in_place};
  context.report = [&](Case result) {
    all_met = all_met && std::ranges::all_of(result.targets, &Target::met);
    results.push_back(std::move(result));
    if (json) partial->set(json_so_far());
    tables << as_text(results.back()) << std::flush;
  };
  int failure = 0;
  for (const Group& group : groups) {
    try {
      group.run(context);
    } catch (const std::exception& error) {
      failure = std::max(failure, status_after(error, "group " + group.name + ": "));
    }
  }
  partial.reset();
  if (json) std::cout << json_so_far();
  return std::max(failure, check && !all_met ? check_failed : 0);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run_groups(argc, argv);
  } catch (const std::exception& error) {
    return status_after(error);
  }
}
