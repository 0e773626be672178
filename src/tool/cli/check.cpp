#include <fcntl.h>

#include <braid/error.hpp>
#include <cmath>
#include <iostream>

#include "tool/check/report/report.hpp"
#include "tool/check/suppressions.hpp"
#include "tool/cli/output.hpp"
#include "tool/cli/subcommands.hpp"
#include "tool/cli/terminal.hpp"

namespace braid::cli {
namespace {

/// While it lives, what is written to standard output goes to standard error.
class DivertedOutput {
 public:
  DivertedOutput() { dup2(STDERR_FILENO, STDOUT_FILENO); }
  DivertedOutput(const DivertedOutput&) = delete;
  DivertedOutput& operator=(const DivertedOutput&) = delete;
  ~DivertedOutput() { dup2(original_.get(), STDOUT_FILENO); }

 private:
  detail::Descriptor original_{fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
};

races::Settings settings_of(const CheckOptions& options) {
  races::Settings settings;
  settings.range = options.range.value_or("");
  settings.skip = options.skip;
  settings.watches_host = !options.no_host;
  if (options.launches) settings.launches = *options.launches;
  if (options.patience_s) settings.patience_ms = std::llround(*options.patience_s * 1000);
  if (options.scratch_mib) settings.scratch_mib = *options.scratch_mib;
  return settings;
}

}  // namespace

// Standard output is the program's, unless JSON is to go there.
int run(const CheckOptions& options, std::ostream& out) {
  const int width = text_width(options.width);
  std::optional<Output> file;
  if (options.output) {
    file.emplace("--output", *options.output, FileKind::other);
    for (const std::string& word : options.program) file->keep_off(word, "the program or one of its arguments");
  }
  races::Suppressions suppressions;
  for (const std::string& path : options.suppressions) {
    suppressions.add_file(path);
    if (file) file->keep_off(path, "a suppression file");
  }
  const trace::Variables variables = races::collector_variables(settings_of(options));

  std::optional<DivertedOutput> diverted;
  if (options.json && !file) diverted.emplace();
  races::Checked checked = races::check(options.program, variables);
  diverted.reset();
  suppressions.apply(checked.findings);

  const auto write = [&](std::ostream& to) {
    options.json ? races::write_json(to, checked) : races::write_text(to, checked, width);
  };
  const int status = races::status_of(checked);
  if (!file) {
    write(options.json ? out : std::cerr);
    return status;
  }
  try {
    file->set_text(text_of(write));
    Output::write({&file});
  } catch (const FileError& error) {
    write(std::cerr);
    if (status == 0) throw;
    std::cerr << "braid: " << error.what() << '\n';
  }
  return status;
}

}  // namespace braid::cli
