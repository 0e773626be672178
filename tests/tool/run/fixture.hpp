#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <future>
#include <string>
#include <thread>
#include <utility>

#include "base/cpu_quota.hpp"
#include "tool/run/api.hpp"
#include "tool/run/module.hpp"
#include "tool/run/settings.hpp"

namespace braid::test {

/// A program on the stand-in driver, through braid's library. That keeps what it learns until the process ends.
class Shimmed : public testing::Test {
 protected:
  static constexpr std::size_t words = 32;

  void SetUp() override {
    if (detail::cpu_quota() == 1) GTEST_SKIP() << "nothing is queued on one CPU";
    static bool is_first = true;
    ASSERT_TRUE(std::exchange(is_first, false)) << "this test needs a process of its own: run it with ctest";
    set_up();
  }

  void set_up() {
    api.enter_context();
    module = api.make("cuModuleLoadData", module_ptx);
    stir_kernel = api.make("cuModuleGetFunction", module, "stir");
    stream = api.make("cuStreamCreate", 1U);
    memory = api.make("cuMemAlloc", words * sizeof(unsigned));
    expected = 0;
  }

  /// Changes the memory in a way that `expected` follows.
  cu::Result stir(cu::Handle in, std::uint8_t small = 1) {
    Stir values{memory, memory, small};
    const cu::Result result = api.launch(stir_kernel, 1, words, 0, in, values.pointers().data());
    if (result == cu::success) expected = (expected * 1664525) + small;
    return result;
  }
  void stir_often(int times) {
    for (int i = 0; i < times; ++i) ASSERT_EQ(stir(stream), cu::success);
  }
  /// With no call of the driver.
  [[nodiscard]] unsigned value() const { return *reinterpret_cast<const unsigned*>(memory); }

  /// Leaves braid's thread held in a launch, so that all which is queued from now on stays so.
  void hold_queue() {
    controls.hold(true);
    for (std::size_t before = SIZE_MAX; before != controls.calls("cuLaunchKernel");) {
      before = controls.calls("cuLaunchKernel");
      ASSERT_EQ(stir(stream), cu::success);
    }
    while (!controls.is_holding()) std::this_thread::yield();
  }
  /// A call that does not wait for the queue has long been made by then.
  void release_soon(std::chrono::milliseconds delay = std::chrono::milliseconds{20}) {
    releasing_ = std::async(std::launch::async, [this, delay] {
      std::this_thread::sleep_for(delay);
      controls.hold(false);
    });
  }
  /// Runs the calls in a new process, and looks for a pattern in what braid says as that exits.
  template <class Calls>
  void expect_summary(const char* pattern, const Calls& calls) {
    testing::GTEST_FLAG(death_test_style) = "threadsafe";
    const auto program = [&] {
      calls();
      releasing_ = {};
      std::exit(HasFailure() ? 1 : 0);
    };
    EXPECT_EXIT(program(), testing::ExitedWithCode(0), pattern);
  }

  Api api{Api::braids_library()};
  Controls& controls = Api::controls();
  cu::Handle module = 0;
  cu::Handle stir_kernel = 0;
  cu::Handle stream = 0;
  cu::Address memory = 0;
  unsigned expected = 0;

 private:
  std::future<void> releasing_;
};

/// The same, with one more mechanism off than `timing`.
template <shim::Mechanism Off, class Fixture = Shimmed>
class ShimmedWithout : public Fixture {
 protected:
  void SetUp() override {
    const std::string names = "timing," + std::string{shim::mechanism_names.at(static_cast<std::size_t>(Off))};
    setenv(shim::without_variable, names.c_str(), 1);
    Fixture::SetUp();
  }
};

}  // namespace braid::test
