// Queries that are answered from memory.
#include "tool/run/fixture.hpp"

namespace braid::test {
namespace {

using RememberedQueries = Shimmed;
using WithoutKernelLimits = ShimmedWithout<shim::Mechanism::kernel_limits>;

TEST_F(RememberedQueries, AnswersRepeatedQueriesAndSettingsWithoutTheDriver) {
  constexpr auto key = cu::FunctionKey::max_dynamic_shared_bytes;
  api.must("cuFuncSetAttribute", stir_kernel, key, 100);
  hold_queue();
  const std::size_t before = controls.calls("cuFuncGetAttribute");
  for (int i = 0; i < 10; ++i) {
    int value = -1;
    api.must("cuFuncSetAttribute", stir_kernel, key, 100);
    api.must("cuFuncGetAttribute", &value, key, stir_kernel);
    EXPECT_EQ(value, 100);
    api.must("cuDeviceGetAttribute", &value, 16, i % 2);
    EXPECT_EQ(value, 16 + (1000 * (i % 2)));
    api.must("cuDeviceGetAttribute", &value, cu::changing_device_attributes[0], 0);
    api.must("cuStreamIsCapturing", stream, &value);
    EXPECT_EQ(value, cu::not_capturing);
  }
  EXPECT_TRUE(controls.is_holding());
  controls.hold(false);
  EXPECT_EQ(controls.calls("cuFuncSetAttribute"), 1);
  EXPECT_EQ(controls.calls("cuFuncGetAttribute"), before + 1);
  EXPECT_EQ(controls.calls("cuDeviceGetAttribute"), 2 + 10);
  EXPECT_EQ(controls.calls("cuStreamIsCapturing"), 0);
}

/// The runtime, cuBLAS and cuDNN ask these around their launches.
TEST_F(RememberedQueries, AnswersForAKernelsFunctionAndFixedLimitsWithoutTheDriver) {
  const cu::Handle library = api.make("cuLibraryLoadData", module_ptx);
  const cu::Handle kernel = api.make("cuLibraryGetKernel", library, "stir");
  const cu::Handle function = api.make("cuKernelGetFunction", kernel);
  hold_queue();
  const std::size_t before = controls.calls("cuKernelGetFunction");
  for (int i = 0; i < 10; ++i) {
    EXPECT_EQ(api.make("cuKernelGetFunction", kernel), function);
    // A launch can raise the first, which is the size of the stack.
    for (const int key : {0, 7, 8}) EXPECT_EQ(api.make("cuCtxGetLimit", key), (std::size_t{1} << 40U) + key);
    api.make("cuLogsCurrent", 0U);
  }
  EXPECT_TRUE(controls.is_holding());
  EXPECT_EQ(controls.calls("cuKernelGetFunction"), before + 1);
  EXPECT_EQ(controls.calls("cuCtxGetLimit"), 10 + 2);

  controls.hold(false);
  api.must("cuLibraryUnload", library);
  api.make("cuKernelGetFunction", kernel);
  EXPECT_EQ(controls.calls("cuKernelGetFunction"), before + 2);
}

TEST_F(RememberedQueries, ANewLimitUndoesWhatIsKnownOfThatKernelUnderAnyHandleAndOfNoOther) {
  constexpr auto key = cu::FunctionKey::max_dynamic_shared_bytes;
  const cu::Handle kernel = api.make("cuLibraryGetKernel", api.make("cuLibraryLoadData", module_ptx), "nothing");
  const cu::Handle function = api.make("cuKernelGetFunction", kernel);
  const auto limit_of = [&](cu::Handle each) {
    int value = -1;
    api.must("cuFuncGetAttribute", &value, key, each);
    return value;
  };
  const auto stir_with_shared_memory = [&] {
    Stir values{memory, memory, 1};
    EXPECT_EQ(api.launch(stir_kernel, 1, words, 64, stream, values.pointers().data()), cu::success);
  };
  stir_with_shared_memory();
  for (const bool by_kernel : {true, false}) {
    api.must("cuKernelSetAttribute", key, 2048, kernel, 0);
    hold_queue();
    controls.hold(false);
    for (const cu::Handle each : {kernel, function}) EXPECT_EQ(api.launch(each, 1, 1, 2048, stream), cu::success);
    EXPECT_EQ(limit_of(function), 2048);
    EXPECT_EQ(limit_of(stir_kernel), default_max_shared_bytes);

    by_kernel ? api.must("cuKernelSetAttribute", key, 1024, kernel, 0)
              : api.must("cuFuncSetAttribute", function, key, 1024);
    hold_queue();
    const std::size_t before = controls.calls("cuFuncGetAttribute");
    stir_with_shared_memory();
    EXPECT_EQ(limit_of(stir_kernel), default_max_shared_bytes);
    EXPECT_EQ(controls.calls("cuFuncGetAttribute"), before);
    EXPECT_TRUE(controls.is_holding());
    controls.hold(false);
    EXPECT_EQ(limit_of(function), 1024);
    for (const cu::Handle each : {kernel, function}) EXPECT_EQ(api.launch(each, 1, 1, 2048, stream), cu::invalid_value);
    api.must("cuStreamSynchronize", stream);
  }
  EXPECT_EQ(controls.calls("cuFuncGetName"), 3);
}

TEST_F(WithoutKernelLimits, ANewLimitUndoesWhatIsKnownOfEveryKernel) {
  constexpr auto key = cu::FunctionKey::max_dynamic_shared_bytes;
  int value = -1;
  hold_queue();
  controls.hold(false);
  api.must("cuFuncGetAttribute", &value, key, stir_kernel);
  api.must("cuFuncSetAttribute", api.make("cuModuleGetFunction", module, "nothing"), key, 1024);
  const std::size_t before = controls.calls("cuFuncGetAttribute");
  for (int i = 0; i < 2; ++i) api.must("cuFuncGetAttribute", &value, key, stir_kernel);
  EXPECT_EQ(controls.calls("cuFuncGetAttribute"), before + 1);
}

TEST_F(RememberedQueries, AHandleThatComesBackAsAnotherKernelsGoesByItsNewName) {
  constexpr auto key = cu::FunctionKey::max_dynamic_shared_bytes;
  hold_queue();
  controls.hold(false);
  api.must("cuModuleUnload", module);
  const cu::Handle kernel = api.make("cuLibraryGetKernel", api.make("cuLibraryLoadData", module_ptx), "nothing");
  ASSERT_EQ(api.make("cuKernelGetFunction", kernel), stir_kernel);
  for (const int limit : {2048, 1024}) {
    int value = 0;
    api.must("cuKernelSetAttribute", key, limit, kernel, 0);
    api.must("cuFuncGetAttribute", &value, key, stir_kernel);
    EXPECT_EQ(value, limit);
  }
}

TEST_F(RememberedQueries, AddsNoCallToAQueryBeforeAnythingIsQueued) {
  const std::size_t before = controls.calls("cuCtxGetCurrent");
  int value = 0;
  api.must("cuDeviceGetAttribute", &value, 16, 0);
  api.must("cuStreamIsCapturing", stream, &value);
  EXPECT_EQ(controls.calls("cuCtxGetCurrent"), before);
}

}  // namespace
}  // namespace braid::test
