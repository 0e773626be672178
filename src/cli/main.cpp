#include <CLI/CLI.hpp>
#include <braid/device.hpp>
#include <exception>
#include <iostream>
#include <vector>

#include "report/devices.hpp"

namespace {

constexpr int bad_usage_or_input = 2;

std::string describe_devices(bool json) {
  const braid::GpuSurvey survey = braid::survey_gpus();
  std::vector<braid::Profile> gpus;
  gpus.reserve(survey.count);
  for (int index = 0; index < survey.count; ++index) gpus.push_back(braid::Device::gpu(index).profile());
  return json ? braid::report::devices_as_json(survey, gpus) : braid::report::devices_as_text(survey, gpus);
}

int run(int argc, char** argv) {
  CLI::App app{"Shows what a GPU can run concurrently.", "braid"};
  app.set_version_flag("--version", "braid " BRAID_VERSION);

  bool json = false;
  CLI::App* device = app.add_subcommand("device", "List the GPUs and what each can overlap");
  device->add_flag("--json", json, "Print JSON");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage_or_input;
  }
  if (!device->parsed()) {
    std::cerr << app.help();
    return bad_usage_or_input;
  }
  if (!(std::cout << describe_devices(json) << std::flush)) throw std::runtime_error{"cannot write the output"};
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "braid: " << error.what() << '\n';
    return bad_usage_or_input;
  }
}
