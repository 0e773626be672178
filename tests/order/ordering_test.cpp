#include "order/ordering.hpp"

#include <gtest/gtest.h>

#include <set>

namespace braid::order {
namespace {

using Ids = std::set<OperationId>;
Ids after(const Operation& operation) { return {operation.after.begin(), operation.after.end()}; }

TEST(Ordering, LegacyStreamTakesTurnsWithBlockingStreamsOnly) {
  Ordering ordering;
  const StreamId blocking = ordering.add_stream(true);
  const StreamId non_blocking = ordering.add_stream(false);
  const OperationId a = ordering.submit(blocking).id;
  const OperationId b = ordering.submit(non_blocking).id;
  const Operation legacy = ordering.submit(Ordering::legacy_stream);
  EXPECT_EQ(after(legacy), Ids{a});
  EXPECT_EQ(after(ordering.submit(blocking)), (Ids{a, legacy.id}));
  EXPECT_EQ(after(ordering.submit(non_blocking)), Ids{b});
}

TEST(Ordering, DestroyedBlockingStreamStillPrecedesTheLegacyStream) {
  Ordering ordering;
  const StreamId blocking = ordering.add_stream(true);
  const OperationId work = ordering.submit(blocking).id;
  ordering.remove_stream(blocking);
  EXPECT_EQ(after(ordering.submit(Ordering::legacy_stream)), Ids{work});
}

TEST(Ordering, WaitBindsToTheLatestRecord) {
  Ordering ordering;
  const StreamId producer = ordering.add_stream(false);
  const EventId event = ordering.add_event();
  EXPECT_EQ(after(ordering.wait(ordering.add_stream(false), event)), Ids{});
  ordering.record(event, producer);
  const OperationId second = ordering.record(event, producer).id;
  EXPECT_EQ(after(ordering.wait(ordering.add_stream(false), event)), Ids{second});
}

}  // namespace
}  // namespace braid::order
