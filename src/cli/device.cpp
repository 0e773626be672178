#include <braid/device.hpp>
#include <ostream>
#include <vector>

#include "cli/numbers.hpp"
#include "cli/output.hpp"
#include "cli/subcommands.hpp"
#include "measure/measure.hpp"
#include "report/devices.hpp"
#include "scenario/profiles.hpp"

namespace braid::cli {

namespace {

void write_profile(const DeviceOptions& options, std::ostream& out) {
  require_at_least(0, "--device", options.device);
  std::optional<Output> output;
  if (options.output) output.emplace("--output", *options.output);
  const std::string profile = scenario::as_toml(measure::measure_gpu(options.device));
  if (output) {
    output->set_text(profile);
    Output::write({&output});
  } else {
    out << profile;
  }
}

}  // namespace

int run(const DeviceOptions& options, std::ostream& out) {
  // Measuring forks, so it comes before any use of CUDA.
  if (options.measure) {
    write_profile(options, out);
    return 0;
  }
  const GpuSurvey survey = survey_gpus();
  std::vector<Profile> gpus;
  gpus.reserve(survey.count);
  for (int index = 0; index < survey.count; ++index) gpus.push_back(Device::gpu(index).profile());
  out << (options.json ? report::devices_as_json(survey, gpus) : report::devices_as_text(survey, gpus));
  return 0;
}

}  // namespace braid::cli
