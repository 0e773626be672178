#include <braid/error.hpp>
#include <iostream>

#include "tool/cli/explained.hpp"
#include "tool/cli/output.hpp"
#include "tool/cli/subcommands.hpp"
#include "tool/cli/terminal.hpp"
#include "tool/report/comparison.hpp"
#include "tool/text/printable.hpp"
#include "tool/text/quantities.hpp"

namespace braid::cli {
namespace {

report::Explained run_in(const std::string& file, const explain::Selection& selection) {
  const auto refuse = [&](const std::string& why) { return UsageError{printable(file) + ": " + why}; };
  try {
    report::Explained run = explained({file}, selection);
    if (!run.trace.work.empty()) return run;
  } catch (const UsageError& error) {
    throw refuse(error.what());
  }
  throw refuse("there is no GPU work to compare");
}

}  // namespace

int run(const DiffOptions& options, std::ostream& out) {
  const int width = text_width(options.width);
  const explain::Selection selection = selection_of(options);
  if (options.before == "-" && options.after == "-")
    throw UsageError{"only one of the traces can come from standard input"};
  std::optional<Output> html;
  if (options.html) {
    html.emplace("--html", *options.html, FileKind::other);
    for (const std::string& file : {options.before, options.after}) html->keep_off(file, "the trace");
    if (options.json) html->keep_off_standard_output("--json");
  }
  const bool out_is_taken = html && html->is_standard_output();

  const report::Compared compared{run_in(options.before, selection), run_in(options.after, selection)};
  for (const report::Explained* run : {&compared.before, &compared.after}) {
    const trace::File& file = run->trace.files.front();
    if (options.fail_above_percent && !compared.comparison.by_steps && file.cut_short)
      throw UsageError{printable(file.path) +
                       " was cut short, so --fail-above cannot compare its span; trace it again"};
  }
  if (html) html->set_text(text_of([&](std::ostream& text) { report::write_html(text, compared); }));
  Output::write({&html});
  if (options.json) {
    report::write_json(out, compared);
  } else {
    report::write_text(out_is_taken ? std::cerr : out, compared, width);
  }

  const double slowdown = compared.comparison.slowdown();
  if (!options.fail_above_percent || slowdown * 100 <= *options.fail_above_percent) return 0;
  out.flush();
  std::cerr << "braid: " << printable(options.after) << " is " << percent(slowdown)
            << " slower, and --fail-above allows " << *options.fail_above_percent << "%\n";
  return check_failed;
}

}  // namespace braid::cli
