#include <gtest/gtest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // Tests hold a kernel until other work has run. A lazily loaded kernel, or two streams on one
  // hardware queue, could make that work wait for the held kernel.
  setenv("CUDA_MODULE_LOADING", "EAGER", 1);
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 1);
  unsetenv("BRAID_MODE");
  testing::InitGoogleTest(&argc, argv);
  // CUDA does not survive a plain fork.
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  return RUN_ALL_TESTS();
}
