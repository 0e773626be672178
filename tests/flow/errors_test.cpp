#include <cstdlib>
#include <iostream>

#include "support/fixtures.hpp"

namespace braid::test {
namespace {

using FlowErrors = OnBothDevices;
ON_BOTH_DEVICES(FlowErrors);

struct Nothing {
  void operator()(std::size_t /*index*/) const {}
};

void fail() { throw std::range_error{"no luck"}; }

TEST_P(FlowErrors, BadStepIsRefusedByNameAndLineAndTheFlowGoesOn) {
  Buffer<Word> x = buffer_of({1, 2, 3});
  Words pageable(4);
  Flow flow{device()};
  EXPECT_TRUE(throws<UsageError>([&] { flow.copy(pageable, x); }, {"step \"copy\" " + line(), "has 4", "has 3"}));
  EXPECT_TRUE(throws<UsageError>([&] { flow.named("up").copy(pageable, x); }, {"step \"up\" " + line()}));
  EXPECT_TRUE(throws<UsageError>([&] { flow.fill(Span{x.data(), 1UL << 40U}, 0); }, {"\"fill\"", "past the end"}));
  EXPECT_TRUE(throws<UsageError>([&] { flow.fill(Span<Word>{nullptr, 1}, 0); }, {line(), "null"}));
  EXPECT_TRUE(throws<UsageError>([&] { flow.fill(Span(x.data(), SIZE_MAX), 0); }, {line(), "negative"}));
  EXPECT_TRUE(throws<UsageError>([&] { flow.host([](Word*) {}, out(x)); }, {line(), "access 1 is device memory"}));
  EXPECT_TRUE(throws<UsageError>([&] { flow.for_each(-1, Nothing{}); }, {"\"Nothing\" " + line(), "negative"}));
  EXPECT_TRUE(throws<UsageError>([&] { combine(flow, x, pageable, x); }, {"\"Combine\"", "access 2 is pageable"}));
  EXPECT_TRUE(throws<MemoryError>([&] { return flow.temporary<char>(SIZE_MAX / 4); }, {line()}));
  stir(flow, x, 7);
  EXPECT_EQ(flow.read(x, 2), mixed(3, 7));
}

TEST_P(FlowErrors, ThrowingHostStepSkipsItsDependantsOnly) {
  for (const Mode mode : all_modes) {
    Words source{1};
    Words skipped_output{0};
    Buffer<Word> dependent = buffer_of({0});
    Buffer<Word> independent = buffer_of({0});
    Flow flow{device(), {mode}};
    const std::string where = line(1);
    flow.named("parse").host(fail, writes(source));
    flow.copy(source, dependent);
    flow.submit();
    stir(flow, dependent, 1);
    stir(flow, independent, 1);
    flow.host([](Word* value) { *value = 9; }, out(skipped_output), reads(dependent));
    try {
      flow.wait();
      ADD_FAILURE() << "nothing was thrown";
    } catch (const CallableError& error) {
      EXPECT_EQ(error.what(), "step \"parse\" " + where + ": threw: no luck");
      EXPECT_EQ(error.step(), "parse");
      EXPECT_TRUE(throws<std::range_error>([&] { std::rethrow_exception(error.cause()); }));
    }
    EXPECT_EQ(skipped_output, Words{0});
    EXPECT_EQ(flow.read(dependent), 0);
    EXPECT_EQ(flow.read(independent), mixed(0, 1));

    flow.copy(source, dependent);
    EXPECT_EQ(flow.read(dependent), 1);
  }
}

TEST_P(FlowErrors, OfSeveralFailuresTheFirstWrittenIsThrown) {
  Signal second_failed{device()};
  Flow flow{device()};
  flow.named("first").host([&] {
    EXPECT_TRUE(second_failed.comes());
    fail();
  });
  flow.named("second").host([&] {
    second_failed.raise();
    fail();
  });
  EXPECT_TRUE(throws<CallableError>([&] { flow.wait(); }, {"\"first\""}));
}

TEST_P(FlowErrors, EveryKindOfWaitReportsTheFailure) {
  Words x(1);
  const Stream stream{device()};
  Flow flow{device()};
  const Ticket good = flow.submit();
  flow.host(fail, writes(x));
  const Ticket bad = flow.submit();
  EXPECT_TRUE(throws<CallableError>([&] { bad.wait(); }));
  EXPECT_TRUE(throws<CallableError>([&] { flow.wait(x); }));
  EXPECT_TRUE(throws<CallableError>([&] { bad.wait(); }));
  EXPECT_NO_THROW(good.wait());
  flow.host(fail);
  EXPECT_TRUE(throws<CallableError>([&] { flow.before(stream); }, {line(-1)}));
  EXPECT_NO_THROW(flow.wait());
}

TEST_P(FlowErrors, FailurePassesThroughATicketToAnotherFlow) {
  Buffer<Word> x = buffer_of({0});
  Flow first{device()};
  Flow second{device()};
  first.named("origin").host(fail);
  second.after(first.submit());
  stir(second, x, 1);
  EXPECT_TRUE(throws<CallableError>([&] { second.wait(); }, {"\"after\" " + line(-2), "\"origin\""}));
  EXPECT_EQ(second.read(x), 0);
}

TEST_P(FlowErrors, FailureThatNothingThrewIsPrintedAndFailsTheProcess) {
  const auto run = [](int status) {
    Flow{device()}.named("lost").host(fail);
    std::exit(status);
  };
  EXPECT_EXIT(run(0), testing::ExitedWithCode(1), "braid: .*step \"lost\".*no luck");
  EXPECT_EXIT(run(7), testing::ExitedWithCode(7), "braid: .*step \"lost\".*no luck");
}

/// The second of five kernels faults, with a staged copy and a host step behind them.
[[noreturn]] void print_fault(Device device, Mode mode) {
  Buffer<Word> x{device, 1};
  Words result(1);
  Signal go{device};
  bool followed = false;
  {
    Flow flow{device, {mode}};
    if (mode == Mode::serial) go.raise();
    hold(flow, go, writes(x));
    crash(flow, x);
    for (const char* name : {"third", "fourth", "fifth"}) stir(flow.named(name), x, 1);
    flow.copy(x, result);
    flow.host([&] { followed = true; }, reads(result));
    flow.submit();
    go.raise();
    try {
      flow.wait();
    } catch (const FaultError& error) {
      std::cerr << error.what() << '\n';
    }
  }
  std::_Exit(followed ? 1 : 0);
}

TEST_P(FlowErrors, FaultInSerialModeNamesItsStep) {
  EXPECT_EXIT(print_fault(device(), Mode::serial), testing::ExitedWithCode(0),
              "^step \"Crash\" \\(steps.cu:[0-9]+\\): ");
}

TEST_F(OnGpu, FaultListsTheUnfinishedSteps) {
  for (const Mode mode : {Mode::streams, Mode::graphs}) {
    EXPECT_EXIT(print_fault(device(), mode), testing::ExitedWithCode(0),
                "step \"Crash\" \\(steps.cu:[0-9]+\\).*\"third\".*\"fifth\".*BRAID_MODE=serial");
  }
}

TEST_F(OnGpu, FunctorCompiledWithoutNvccIsRefused) {
  Flow flow{device()};
  EXPECT_TRUE(throws<UsageError>([&] { flow.for_each(1, Nothing{}); }, {"\"Nothing\" " + line(), ".cu file"}));
}

TEST(HostErrors, FlowIsUsableAfterAFault) {
  Buffer<Word> x{Device::host(), 1};
  Buffer<Word> y{Device::host(), 1};
  Words result{5};
  Flow flow{Device::host()};
  flow.fill(x, 0);
  crash(flow, x);
  stir(flow, x, 1);
  flow.copy(x, y);
  flow.copy(x, result);
  const Ticket ticket = flow.submit();
  EXPECT_TRUE(throws<FaultError>([&] { ticket.wait(); }, {"step \"Crash\"", "crashed"}));
  EXPECT_TRUE(throws<FaultError>([&] { flow.wait(); }));
  EXPECT_EQ(result[0], 5);
  stir(flow, x, 2);
  EXPECT_EQ(flow.read(x), mixed(0, 2));
}

TEST(HostErrors, FaultDoesNotDeadlockFlowsJoinedBothWays) {
  Buffer<Word> x{Device::host(), 1};
  Signal go{Device::host()};
  Flow a{Device::host()};
  Flow b{Device::host()};
  b.host([&] { EXPECT_TRUE(go.comes()); }, writes(x));
  crash(b, x);
  a.after(b.submit());
  b.after(a.submit());
  b.submit();
  go.raise();
  EXPECT_TRUE(throws<FaultError>([&] { b.wait(); }));
  EXPECT_TRUE(throws<Error>([&] { a.wait(); }, {"Crash"}));
}

TEST(HostErrors, FaultReachesEveryoneWhoDependsOnIt) {
  Buffer<Word> x{Device::host(), 1};
  Signal go{Device::host()};
  Flow first{Device::host()};
  Flow second{Device::host()};
  hold(first, go, writes(x));
  crash(first, x);
  second.after(first.submit());
  second.host([] { ADD_FAILURE(); });
  go.raise();
  EXPECT_TRUE(throws<FaultError>([] { Device::host().synchronize(); }));
  EXPECT_TRUE(throws<FaultError>([&] { first.wait(); }));
  EXPECT_TRUE(throws<FaultError>([&] { second.wait(); }));
}

TEST(HostErrors, StepsThatNeedAGpuAreRefused) {
  Flow flow{Device::host()};
  void (*kernel)() = fail;
  EXPECT_TRUE(throws<UsageError>([&] { flow.named("blur").launch(kernel, {1, 1}); }, {"\"blur\" " + line(), "GPU"}));
  EXPECT_TRUE(throws<UsageError>([&] { flow.on_stream([](NativeStream) {}); }, {"\"on_stream\" " + line(), "GPU"}));
}

}  // namespace
}  // namespace braid::test
