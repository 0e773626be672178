#pragma once

#include <gtest/gtest.h>

#include <array>
#include <braid/braid.hpp>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "support/steps.hpp"

namespace braid::test {

/// Skips where there is no GPU.
class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (const GpuSurvey survey = survey_gpus(); survey.status != GpuStatus::ready) GTEST_SKIP() << survey.message;
  }
  static Device device() { return Device::gpu(); }
};

/// Runs each test on the host device and on the GPU; instantiate it with `ON_BOTH_DEVICES`.
class OnBothDevices : public OnGpu, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    if (GetParam()) OnGpu::SetUp();
  }
  static Device device() { return GetParam() ? Device::gpu() : Device::host(); }

  static Buffer<Word> buffer_of(const std::vector<Word>& values) {
    Buffer<Word> buffer{device(), values.size()};
    device().copy(values, buffer);
    return buffer;
  }
  static std::vector<Word> contents(Span<const Word> memory) {
    std::vector<Word> values(memory.size());
    device().copy(memory, values);
    return values;
  }
};

#define ON_BOTH_DEVICES(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Bool(), [](const auto& tested) { return tested.param ? "gpu" : "host"; })

inline constexpr std::array all_modes{Mode::streams, Mode::serial, Mode::shuffled, Mode::graphs, Mode::automatic};

using Words = std::vector<Word>;

/// Distinct values that differ from seed to seed.
inline Words pattern(std::size_t size, Word seed = 1) {
  Words values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = mixed(static_cast<Word>(i), seed);
  return values;
}

/// Whether `work` throws an `E` whose message has every one of `parts`.
template <class E, class Work>
testing::AssertionResult throws(const Work& work, std::initializer_list<std::string> parts = {}) {
  try {
    work();
  } catch (const E& error) {
    for (const std::string& part : parts) {
      if (std::string{error.what()}.find(part) == std::string::npos) {
        return testing::AssertionFailure() << "no '" << part << "' in: " << error.what();
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

/// `(file:line)`, as errors give it, for the caller's line or one so many further on.
inline std::string line(int further = 0, std::source_location here = std::source_location::current()) {
  const std::string path = here.file_name();
  return std::string{"("} + path.substr(path.rfind('/') + 1) + ":" +
         std::to_string(static_cast<int>(here.line()) + further) + ")";
}

}  // namespace braid::test
