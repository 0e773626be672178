// Times each shortcut off and on, in turn, on a program that it is meant for.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "groups.hpp"
#include "measure.hpp"
#include "scratch_folder.hpp"
#include "shortcuts/rig.hpp"

namespace braid::bench {
namespace {

using detail::Shortcuts;
using detail::ShortcutScope;

/// A workload with some shortcuts in force.
class Contender {
 public:
  Contender(const Context& context, const ShortcutWorkload& workload, Shortcuts shortcuts, Mode mode)
      : workload_(&workload), shortcuts_(shortcuts), rig_(make_rig(context, mode)) {
    rig_.folder = folder_ / "";
    if (context.on_host) rig_.percent = 10;
  }

  void run() {
    const ShortcutScope scope{shortcuts_};
    workload_->run(rig_);
    if (!workload_->is_host_time) rig_.flow.wait();
  }
  void finish() { rig_.flow.wait(); }

  /// All that a run from known inputs leaves.
  std::array<std::vector<unsigned>, 4> result() {
    std::vector<unsigned> on_device(rig_.x.size());
    std::iota(on_device.begin(), on_device.end(), 1U);
    std::iota(rig_.pinned.begin(), rig_.pinned.end(), 2U);
    std::iota(rig_.pageable.begin(), rig_.pageable.end(), 3U);
    rig_.device.copy(on_device, rig_.x);
    run();
    finish();
    rig_.device.copy(rig_.x, on_device);
    std::vector<unsigned> in_file;
    if (const std::string path = folder_ / "result"; std::filesystem::exists(path)) {
      in_file.resize(std::filesystem::file_size(path) / sizeof(unsigned));
      std::ifstream{path}.read(reinterpret_cast<char*>(in_file.data()), std::ssize(in_file) * 4);
    }
    return {std::move(on_device), {rig_.pinned.begin(), rig_.pinned.end()}, rig_.pageable, std::move(in_file)};
  }

 private:
  [[nodiscard]] Rig make_rig(const Context& context, Mode mode) const {
    const ShortcutScope scope{shortcuts_};
    FlowOptions options = workload_->options;
    options.mode = mode;
    const auto fitting = [&](std::size_t words) {
      return context.on_host ? std::min<std::size_t>(words, 1U << 21U) : words;
    };
    return {context.device(), fitting(workload_->words), fitting(workload_->pageable_words), options};
  }

  const ShortcutWorkload* workload_;
  Shortcuts shortcuts_;
  example::ScratchFolder folder_{std::filesystem::temp_directory_path()};
  Rig rig_;
};

void time_shortcut(const Context& context, const ShortcutWorkload& workload, const detail::ShortcutInfo& info) {
  const Shortcuts all = detail::current_shortcuts();
  Contender with{context, workload, all, workload.options.mode};
  Contender without{context, workload, all.without(info.shortcut), workload.options.mode};
  const auto finish = [&] {
    with.finish();
    without.finish();
  };
  const std::vector<Measurement> times = measure({{"with", [&] { with.run(); }}, {"without", [&] { without.run(); }}},
                                                 {.runs = context.on_host ? 1 : 21,
                                                  .scale = 1e3,
                                                  .before_each = finish,
                                                  .extra_warm_ups = context.on_host ? 0 : 3});
  finish();
  // Last, so that it is the settled flows that are checked.
  const auto expected = Contender{context, workload, all, Mode::serial}.result();
  if (with.result() != expected || without.result() != expected)
    throw WrongResult{fmt::format("{} gave a wrong result", workload.name)};

  const double gain = (times[1].median / times[0].median) - 1;
  const double spread = std::max(times[0].spread, times[1].spread) / times[0].median;
  std::vector<std::string> notes{std::string{info.what}};
  if (workload.applies != nullptr &&
      !workload.applies(example::ScratchFolder{std::filesystem::temp_directory_path()} / ""))
    notes.emplace_back("The file system of TMPDIR does not allow it, so both times are of the same code.");
  context.report({fmt::format("Shortcut {}: {}", info.name, workload.name),
                  "ms",
                  times,
                  {{"time lost without it, as a share", gain, Bound::at_least, spread}},
                  notes});
}

}  // namespace

void shortcuts(const Context& context) {
  const std::vector<ShortcutWorkload> workloads = shortcut_workloads();
  for (const detail::ShortcutInfo& info : detail::all_shortcuts) {
    const auto workload = std::ranges::find_if(workloads, [&](const ShortcutWorkload& each) {
      return std::ranges::count(each.shortcuts, info.shortcut) != 0;
    });
    if (workload == workloads.end()) throw std::logic_error{fmt::format("no workload shows the gain of {}", info.name)};
    const bool is_wanted = context.shortcuts.empty() || std::ranges::count(context.shortcuts, info.name) != 0;
    if (is_wanted && detail::is_on(info.shortcut) && !(workload->needs_gpu && context.on_host))
      time_shortcut(context, *workload, info);
  }
}

}  // namespace braid::bench
