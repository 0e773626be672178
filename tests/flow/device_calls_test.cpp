// Which calls the device gets, and in what order, with each shortcut that spares or moves one and without.
#include <algorithm>
#include <string>
#include <vector>

#include "base/shortcuts.hpp"
#include "faults/lasting_device.hpp"
#include "support/fixtures.hpp"

namespace braid::test {
namespace {

using Calls = std::vector<std::string>;
using detail::Shortcut, detail::Shortcuts;

class DeviceCalls : public testing::TestWithParam<bool> {
 protected:
  DeviceCalls() { device.copy(Words{0}, x); }

  static detail::ShortcutScope only_if_on(Shortcut shortcut) {
    return detail::ShortcutScope{GetParam() ? detail::Shortcuts{} : detail::Shortcuts{}.without(shortcut)};
  }

  /// Those of `work`'s calls that are among `wanted`.
  Calls calls_among(const Calls& wanted, const std::function<void()>& work) const {
    Calls calls = lasting.backend->calls_in(work);
    std::erase_if(calls, [&](const std::string& call) { return std::ranges::count(wanted, call) == 0; });
    return calls;
  }

  void record_body(Flow& flow, Word salt) {
    flow.on_stream(capturable([this, salt](NativeStream native, Word* word) {
                     for (int i = 0; i < 2; ++i) stir(Stream::borrow(device, native), {word, 1}, salt);
                   }),
                   inout(x));
    expected = mixed(mixed(expected, salt), salt);
  }

  LastingDevice lasting;
  Device device = lasting.device();
  Buffer<Word> x{device, 1};
  Word expected = 0;
};

INSTANTIATE_TEST_SUITE_P(Shortcut, DeviceCalls, testing::Bool(),
                         [](const auto& each) { return each.param ? "on" : "off"; });

TEST_P(DeviceCalls, AGraphThatIsBuiltAfterARehearsalIsUploadedBeforeItsFirstPatch) {
  const detail::ShortcutScope scope = only_if_on(Shortcut::early_uploads);
  Flow flow{device, {Mode::graphs}};
  const Calls calls = calls_among({"upload a graph", "patch"}, [&] {
    for (Word round = 0; round < 2; ++round) {
      record_body(flow, 1);
      stir(flow, x, 1);
      expected = mixed(expected, 1);
      flow.wait();
    }
  });
  EXPECT_EQ(calls, (GetParam() ? Calls{"upload a graph", "patch"} : Calls{"patch"}));
  EXPECT_EQ(flow.read(x), expected);
}

TEST_P(DeviceCalls, TheGraphOfABodyAloneIsUploadedBeforeItsFirstUpdate) {
  const detail::ShortcutScope scope = only_if_on(Shortcut::early_uploads);
  Flow flow{device, {Mode::graphs}};
  const Calls calls = calls_among({"instantiate", "upload a graph", "launch a graph"}, [&] {
    for (Word salt = 1; salt <= 2; ++salt) {
      record_body(flow, salt);
      flow.wait();
    }
  });
  Calls wanted{"instantiate", "launch a graph", "instantiate", "upload a graph", "launch a graph"};
  if (!GetParam()) std::erase(wanted, "upload a graph");
  EXPECT_EQ(calls, wanted);
  EXPECT_EQ(flow.read(x), expected);
}

TEST_P(DeviceCalls, AnExpectedFunctorIsPreparedAgainOnlyIfItsExtentChanges) {
  const Shortcuts unprepared = Shortcuts{}.without(Shortcut::prepared_launches);
  const detail::ShortcutScope scope{GetParam() ? unprepared : unprepared.without(Shortcut::expected_launches)};
  Buffer<Word> sums{device, 6};
  Flow flow{device, {Mode::graphs}};
  flow.fill(sums, 0);
  flow.wait();
  const auto add_in_row = [](std::size_t i, Word* all, Word addend) { all[i] += addend; };
  const auto add_in_box = [](std::size_t i, std::size_t row, Word* all, Word addend) {
    if (row == 0) all[i] += addend;
  };
  const auto preparations = [&](std::size_t count, std::size_t rows, Word addend) {
    const auto batch = [&] {
      flow.for_each(count, add_in_row, inout(sums), addend);
      flow.for_each({6 / rows, rows}, add_in_box, inout(sums), addend);
      flow.wait();
    };
    return calls_among({"prepare"}, batch).size();
  };
  for (int batch = 0; batch < 20; ++batch) preparations(2, 1, 1);
  EXPECT_EQ(preparations(2, 1, 100), GetParam() ? 0 : 2);
  EXPECT_EQ(preparations(2, 2, 0), GetParam() ? 1 : 2);
  EXPECT_GE(preparations(3, 1, 1000), 1);
  Words result(6);
  device.copy(sums, result);
  EXPECT_EQ(result, (Words{2240, 2240, 2120, 1120, 1120, 1120}));
}

TEST_P(DeviceCalls, APatchReadsItsNodesAttributesOnceUntilTheGraphIsUpdated) {
  const detail::ShortcutScope scope = only_if_on(Shortcut::known_attributes);
  const Graph graph{device};
  const Node node = stir(graph, x, 0);
  Executable executable{graph};
  const auto patch_thrice = [&] {
    for (Word salt = 1; salt <= 3; ++salt) stir(executable.patch(node), x, salt);
  };
  for (int round = 0; round < 2; ++round) {
    executable.update(graph);
    EXPECT_EQ(calls_among({"read a node's attributes"}, patch_thrice).size(), GetParam() ? 1 : 3);
  }
  const Stream stream{device};
  executable.launch(stream);
  stream.synchronize();
  EXPECT_EQ(Flow{device}.read(x), mixed(0, 3));
}

TEST_P(DeviceCalls, CopiesWithinOneOfTheCallersAllocationsAskAnewOnlyInEachBatchAndAfterARefusal) {
  const detail::ShortcutScope scope = only_if_on(Shortcut::known_allocations);
  Buffer<Word> own{device, 1024};
  const auto word = [&](std::size_t index, std::size_t count = 1) { return Span{own.data() + index, count}; };
  Flow flow{device};
  for (int batch = 0; batch < 2; ++batch) {
    flow.fill(word(0), batch + 5);
    const auto pass_along = [&] {
      for (std::size_t i = 0; i < 4; ++i) flow.copy(word(i), word(i + 1));
    };
    EXPECT_EQ(calls_among({"locate"}, pass_along).size(), GetParam() ? 1 : 8);
    EXPECT_TRUE(throws<UsageError>([&] { flow.copy(word(0, 2), word(1023, 2)); }, {"past the end"}));
    EXPECT_EQ(calls_among({"locate"}, pass_along).size(), GetParam() ? 1 : 8);
    EXPECT_EQ(flow.read(own, 4), batch + 5);
  }
}

}  // namespace
}  // namespace braid::test
