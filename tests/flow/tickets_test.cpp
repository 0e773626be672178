// Tickets, the cap on batches in flight, and calls from a flow's own code.
#include <malloc.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <stdexcept>
#include <thread>

#include "support/fixtures.hpp"

namespace braid::test {
namespace {

using namespace std::chrono_literals;

using Tickets = OnBothDevices;
ON_BOTH_DEVICES(Tickets);

TEST_P(Tickets, ATimedWaitGivesUpOnAKernelOrAHostStepAndSucceedsLater) {
  for (const bool on_host : {false, true}) {
    const Token token;
    Flow flow{device()};
    Signal go{device()};
    if (on_host) {
      flow.host([&go] { EXPECT_TRUE(go.comes()); });
    } else {
      hold(flow, go, writes(token));
    }
    const Ticket ticket = flow.submit();
    EXPECT_FALSE(ticket.wait_for(5ms));
    EXPECT_FALSE(ticket.wait_for(-1s));
    EXPECT_FALSE(ticket.done());
    go.raise();
    EXPECT_TRUE(ticket.wait_for(std::chrono::hours::max()));
    EXPECT_TRUE(ticket.wait_for(0s));
  }
  EXPECT_TRUE(Ticket{}.wait_for(0s));
}

TEST_P(Tickets, PollsReturnWhileAnotherThreadIsStuckIssuingAStep) {
  const Token token;
  Signal began{device()};
  Signal ticketed{device()};
  Flow flow{device(), {Mode::serial}};
  Signal go{device()};
  flow.host([&] { EXPECT_TRUE(ticketed.comes()); });
  raise(flow, began, writes(token));
  hold(flow, go, writes(token));
  const Ticket ticket = flow.submit();
  ticketed.raise();
  ASSERT_TRUE(began.comes());
  EXPECT_FALSE(ticket.wait_for(5ms));
  EXPECT_FALSE(ticket.done());
}

TEST_P(Tickets, PollingTakesNoMemory) {
  const Token token;
  Flow flow{device()};
  Signal go{device()};
  flow.host([&] { EXPECT_TRUE(go.comes()); }, writes(token));
  raise(flow, go, writes(token));
  const Ticket ticket = flow.submit();
  const auto heap_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = heap_bytes();
  for (int poll = 0; poll < 50'000; ++poll) ASSERT_FALSE(ticket.done());
  EXPECT_LT(heap_bytes(), before + 100'000);
}

TEST_P(Tickets, ATimedWaitAndACallbackBothHearOfAFailure) {
  Flow flow{device()};
  flow.named("bad").host([] { throw std::runtime_error{"no"}; });
  const Ticket ticket = flow.submit();
  std::exception_ptr heard;
  ticket.on_done([&](const std::exception_ptr& failure) { heard = failure; });
  EXPECT_TRUE(throws<CallableError>([&] { std::ignore = ticket.wait_for(1min); }, {"\"bad\""}));
  EXPECT_TRUE(throws<CallableError>([&] { flow.wait(); }));
  ASSERT_TRUE(heard);
  EXPECT_TRUE(throws<CallableError>([&] { std::rethrow_exception(heard); }, {"\"bad\""}));
}

TEST_P(Tickets, CallbacksSeeTheirResultsInOrderAndEndBeforeTheFlowsWait) {
  for (const Mode mode : all_modes) {
    constexpr Word batches = 50;
    Buffer<Word> x{device(), 1};
    PinnedBuffer<Word> results{device(), batches};
    Words seen;
    Words expected;
    Flow flow{device(), {mode}};
    for (Word batch = 0; batch < batches; ++batch) {
      flow.fill(x, batch);
      stir(flow, x, 3);
      flow.copy(x, results.subspan(batch, 1));
      flow.submit().on_done(
          [&, batch](const std::exception_ptr& failure) { seen.push_back(failure ? 0 : results[batch]); });
      expected.push_back(mixed(batch, 3));
    }
    flow.wait();
    EXPECT_EQ(seen, expected);
  }
}

TEST_P(Tickets, ACallbackNeedsNoFurtherCallAndDoesNotWaitForLaterTickets) {
  const Token token;
  Signal early_called{device()};
  Signal late_called{device()};
  Flow flow{device()};
  Signal go{device()};
  flow.host([] {});
  const Ticket early = flow.submit();
  hold(flow, go, writes(token));
  flow.submit().on_done([&](const std::exception_ptr&) { late_called.raise(); });
  EXPECT_TRUE(late_called.stays_down());
  early.on_done([&](const std::exception_ptr&) { early_called.raise(); });
  EXPECT_TRUE(early_called.comes());
  go.raise();
  EXPECT_TRUE(late_called.comes());
}

TEST_P(Tickets, ASlowCallbackDelaysNoStep) {
  const Token token;
  Signal go{device()};
  Signal ran{device()};
  Flow flow{device()};
  flow.submit().on_done([&](const std::exception_ptr&) { EXPECT_TRUE(go.comes()); });
  raise(flow, ran, writes(token));
  flow.submit().wait();
  EXPECT_TRUE(ran.raised());
  go.raise();
}

TEST_P(Tickets, ACallbackThatThrowsFailsTheNextWaitOnly) {
  Flow flow{device()};
  flow.submit().on_done([](const std::exception_ptr&) { throw std::runtime_error{"oops"}; });
  EXPECT_TRUE(throws<CallableError>([&] { flow.wait(); }, {"on_done", "oops"}));
  flow.wait();
}

TEST_P(Tickets, WithoutAFlowACallbackIsCalledAtOnce) {
  const Ticket orphan = Flow{device()}.submit();
  int calls = 0;
  for (const Ticket& ticket : {Ticket{}, orphan}) ticket.on_done([&](const std::exception_ptr&) { ++calls; });
  EXPECT_EQ(calls, 2);
}

TEST_P(Tickets, ACallbackMayBeItsFlowsLastOwner) {
  Signal go{device()};
  Signal destroyed{device()};
  std::shared_ptr<Flow> flow{new Flow{device()}, [&](Flow* owned) {
                               delete owned;
                               destroyed.raise();
                             }};
  flow->host([&go] { EXPECT_TRUE(go.comes()); });
  flow->submit().on_done([flow](const std::exception_ptr&) {});
  flow.reset();
  go.raise();
  EXPECT_TRUE(destroyed.comes());
}

TEST_P(Tickets, AtTheCapTrySubmitRefusesAndSubmitHoldsBack) {
  for (const Mode mode : {Mode::automatic, Mode::graphs, Mode::shuffled}) {
    const Token token;
    Buffer<Word> x = buffer_of({1});
    Signal submitted{device()};
    Flow flow{device(), {.mode = mode, .max_in_flight = 2}};
    Signal go{device()};
    for (int batch = 0; batch < 2; ++batch) {
      hold(flow, go, writes(token));
      ASSERT_TRUE(flow.try_submit());
    }
    stir(flow, x, 7);
    EXPECT_FALSE(flow.try_submit());
    std::thread caller{[&] {
      flow.submit();
      submitted.raise();
    }};
    EXPECT_TRUE(submitted.stays_down());
    go.raise();
    caller.join();
    flow.wait();
    EXPECT_EQ(contents(x), Words{mixed(1, 7)});
  }
}

TEST_P(Tickets, TrySubmitAloneFindsOutThatThereIsRoom) {
  Buffer<Word> x = buffer_of({0});
  Word expected = 0;
  Flow flow{device(), {.max_in_flight = 1}};
  for (Word batch = 0; batch < 30; ++batch) {
    stir(flow, x, batch);
    expected = mixed(expected, batch);
    while (!flow.try_submit()) std::this_thread::yield();
  }
  EXPECT_EQ(flow.read(x), expected);
  EXPECT_TRUE(throws<UsageError>([] { Flow{device(), {.max_in_flight = 0}}; }, {"max_in_flight", "1 to 4096"}));
}

TEST_P(Tickets, AHostStepThatWaitsOnItsOwnFlowFailsByName) {
  Buffer<Word> x = buffer_of({1});
  for (const Mode mode : all_modes) {
    Flow flow{device(), {mode}};
    const std::initializer_list<Callback<>> calls{[&] { flow.wait(); }, [&] { flow.wait(x); },
                                                  [&] { std::ignore = flow.read(x); }, [&] { flow.submit(); }};
    for (const Callback<>& call : calls) {
      flow.named("selfish").host(call);
      EXPECT_TRUE(throws<CallableError>([&] { flow.wait(); }, {"\"selfish\"", "its own steps"}));
    }
  }
}

TEST_P(Tickets, AHostStepMayWaitOnAnEarlierTicketButNotOnItsOwn) {
  Ticket own;
  Flow flow{device()};
  Signal known{device()};
  flow.host([&] { EXPECT_TRUE(known.comes()); });
  const Ticket earlier = flow.submit();
  bool waited = false;
  flow.host([&] {
    earlier.wait();
    waited = true;
    own.wait();
  });
  own = flow.submit();
  known.raise();
  EXPECT_TRUE(throws<CallableError>([&] { flow.wait(); }, {"stands for the step itself"}));
  EXPECT_TRUE(waited);
}

TEST_P(Tickets, ManyHostStepsThatWaitOnAnEarlierTicketLeaveItsStepsAThread) {
  const Token token;
  std::atomic<int> ended = 0;
  Flow flow{device()};
  Signal go{device()};
  flow.host([&] { EXPECT_TRUE(go.comes()); }, writes(token));
  for (int i = 0; i < 3; ++i) flow.host([&] { ++ended; }, reads(token));
  const Ticket earlier = flow.submit();
  for (int i = 0; i < 40; ++i) flow.host([&, earlier] { earlier.wait(), ++ended; });
  flow.submit();
  go.raise();
  flow.wait();
  EXPECT_EQ(ended, 43);
}

TEST_P(Tickets, ACallbackThatCallsItsOwnFlowIsAnError) {
  Signal tried{device()};
  Flow flow{device()};
  flow.submit().on_done([&](const std::exception_ptr&) {
    EXPECT_TRUE(throws<UsageError>([&] { flow.wait(); }, {"callback"}));
    EXPECT_TRUE(throws<UsageError>([&] { flow.submit(); }, {"callback"}));
    tried.raise();
  });
  EXPECT_TRUE(tried.comes());
}

}  // namespace
}  // namespace braid::test
