// Steps that hold pointers which they do not declare.
#include <stdexcept>

#include "support/fixtures.hpp"

namespace braid::test {
namespace {

using Undeclared = OnBothDevices;
ON_BOTH_DEVICES(Undeclared);

struct Fields {
  Word* x;
};
struct [[gnu::packed]] PackedFields {
  char tag;
  Word* x;
};

struct StirField {
  template <class F>
  BRAID_HOST_DEVICE void operator()(std::size_t /*index*/, F fields, Word salt) const {
    *fields.x = mixed(*fields.x, salt);
  }
};

struct StirPointer {
  BRAID_HOST_DEVICE void operator()(std::size_t /*index*/, Word* x, Word salt) const {
    if (x != nullptr) *x = mixed(*x, salt);
  }
  BRAID_HOST_DEVICE void operator()(std::size_t /*index*/, Span<Word> x, Word salt) const { x[0] = mixed(x[0], salt); }
};

struct Ignore {
  template <class... Args>
  BRAID_HOST_DEVICE void operator()(std::size_t /*index*/, const Args&... /*args*/) const {}
};

struct Nothing {
  BRAID_HOST_DEVICE void operator()(std::size_t /*index*/) const {}
};

/// Whether the recorded steps begin with two that the plan orders.
bool orders_first_two(const Flow& flow) { return flow.dot().find("step0 -> step1") != std::string::npos; }

TEST_P(Undeclared, PointersKeepTheirStepsInProgramOrderInEveryMode) {
  for (const Mode mode : all_modes) {
    Buffer<Word> x = buffer_of({0});
    Buffer<Word> other{device(), 1};
    Word expected = 0;
    Flow flow{device(), {mode, 5}};
    for (Word round = 0; round < 20; ++round) {
      stir(flow, x, 1);
      flow.for_each(1, StirField{}, Fields{x.data()}, 2, reads(other));
      flow.for_each(1, StirField{}, PackedFields{'a', x.data()}, round, reads(other));
      stir_hidden(flow, x, 4);
      stir(flow, x, 5);
      flow.submit();
      expected = mixed(mixed(mixed(mixed(mixed(expected, 1), 2), round), 4), 5);
    }
    EXPECT_EQ(flow.read(x), expected) << static_cast<int>(mode);
    if (mode == Mode::automatic) {
      EXPECT_GT(flow.stats().replayed, 10U) << flow.stats().why_on_streams;
    }
  }
}

TEST_P(Undeclared, BarePointersAndViewsKeepTheirOrderAndStillBecomeAPatchedGraph) {
  for (const Mode mode : all_modes) {
    Buffer<Word> x = buffer_of({0, 0});
    Words expected{0, 0};
    Flow flow{device(), {mode, 5}};
    for (Word round = 0; round < 40; ++round) {
      const Span<Word> part = x.subspan(round / 15 % 2, 1);
      flow.for_each(1, StirPointer{}, part.data(), round);
      stir(flow, part, 1);
      flow.for_each(1, StirPointer{}, part, 2, reads(x));
      flow.for_each(1, StirPointer{}, part.data(), 3, reads(x));
      flow.for_each(1, StirPointer{}, static_cast<Word*>(nullptr), 4);
      flow.submit();
      Word& value = expected[round / 15 % 2];
      value = mixed(mixed(mixed(mixed(value, round), 1), 2), 3);
    }
    flow.wait();
    EXPECT_EQ(contents(x), expected) << static_cast<int>(mode);
    if (mode == Mode::graphs) {
      EXPECT_GT(flow.stats().patched, 35U) << flow.stats().why_built;
    }
  }
}

TEST_P(Undeclared, NoDeclarationStandsForABarePointerOrForAnotherArrayOfAPool) {
  Buffer<Word> pool = buffer_of(Words(8));
  Buffer<Word> other = buffer_of({0});
  const auto keeps_its_place = [&](const auto&... args) {
    Flow flow{device()};
    stir(flow, other, 1);
    flow.for_each(1, Ignore{}, args...);
    return orders_first_two(flow);
  };
  // As a buffer, and as the caller's own allocation.
  for (const Span<Word> all : {Span{pool}, Span{pool.data(), pool.size()}}) {
    const Span<Word> low = all.subspan(0, 4);
    const Span<Word> high = all.subspan(4, 4);
    EXPECT_TRUE(keeps_its_place(in(low), low.data()));
    EXPECT_TRUE(keeps_its_place(in(low), Rect{low, 1, 2, 2}));
    EXPECT_TRUE(keeps_its_place(in(low), Fields{high.data()}));
    EXPECT_TRUE(keeps_its_place(in(high), Fields{low.data()}));
    EXPECT_TRUE(keeps_its_place(Fields{low.data()}, Fields{high.data()}, writes(low)));
    EXPECT_TRUE(keeps_its_place(Fields{low.data()}, Fields{high.data()}, writes(high.subspan(1, 1))));
    EXPECT_FALSE(keeps_its_place(Fields{low.data()}, Fields{high.data()}, reads(low.subspan(1, 1)), writes(high)));
    EXPECT_FALSE(keeps_its_place(in(low), nullptr));
    EXPECT_FALSE(keeps_its_place(in(low), static_cast<Word*>(nullptr)));
    EXPECT_FALSE(keeps_its_place(untracked(high.data()), writes(high)));
  }
}

TEST(BarePointers, ToPageableMemoryAreInOrderWithItsCopies) {
  // Kernels reach pageable memory on the host device, as they do on a GPU with HMM or ATS.
  for (const Mode mode : all_modes) {
    Words values{0, 0};
    Buffer<Word> x{Device::host(), 1};
    Word expected = 0;
    Flow flow{Device::host(), {mode}};
    for (Word round = 0; round < 20; ++round) {
      flow.for_each(1, StirPointer{}, &values[1], 1);
      flow.host([](Word* all) { all[1] = mixed(all[1], 2); }, values.data());
      flow.copy(Span{values}.subspan(1, 1), x);
      flow.for_each(1, StirPointer{}, &values[1], 3);
      flow.copy(Span{values}.subspan(1, 1), x);
      stir(flow, x, 4);
      flow.copy(x, Span{values}.subspan(1, 1));
      flow.for_each(1, StirPointer{}, &values[1], 5);
      flow.wait();
      expected = mixed(mixed(mixed(mixed(mixed(expected, 1), 2), 3), 4), 5);
    }
    EXPECT_EQ(values[1], expected) << static_cast<int>(mode);
  }
}

TEST_P(Undeclared, StepFollowsAndPrecedesUnrelatedStepsOfOtherBatches) {
  Buffer<Word> x = buffer_of({0});
  const Token first;
  const Token last;
  Flow flow{device()};
  Signal go{device()};
  Signal later{device()};
  hold(flow, go, writes(first));
  flow.submit();
  stir_hidden(flow, x, 1);
  flow.submit();
  raise(flow, later, writes(last));
  flow.submit();
  EXPECT_TRUE(later.stays_down());
  go.raise();
  EXPECT_TRUE(later.comes());
}

TEST_P(Undeclared, OnlyStepsThatNeitherDeclareNorUntrackTheirMemoryKeepTheirPlaces) {
  Buffer<Word> x = buffer_of({0, 0});
  Buffer<Word> other = buffer_of({0});
  const Fields fields{x.data()};
  const Token token;
  const auto keeps_its_place = [&](const auto& record) {
    Flow flow{device()};
    stir(flow, other, 1);
    record(flow);
    return orders_first_two(flow);
  };
  EXPECT_TRUE(keeps_its_place([&](Flow& flow) { flow.for_each(1, Nothing{}); }));
  EXPECT_TRUE(
      keeps_its_place([&](Flow& flow) { flow.for_each(1, StirField{}, fields, 1, reads(other.subspan(0, 0))); }));
  EXPECT_TRUE(keeps_its_place([&](Flow& flow) { flow.host([fields] { static_cast<void>(fields); }, reads(token)); }));
  EXPECT_TRUE(keeps_its_place([&](Flow& flow) { flow.host([&x] { static_cast<void>(x); }, reads(token)); }));
  EXPECT_FALSE(keeps_its_place([&](Flow& flow) { flow.for_each(1, StirField{}, fields, 1, writes(x.subspan(1, 1))); }));
  EXPECT_FALSE(keeps_its_place([&](Flow& flow) { flow.for_each(1, StirField{}, untracked(fields), 1); }));
  EXPECT_FALSE(keeps_its_place([&](Flow& flow) { flow.for_each(1, StirField{}, fields, 1, untracked()); }));
  EXPECT_FALSE(keeps_its_place([&](Flow& flow) { flow.host([] {}); }));
}

TEST_P(Undeclared, HostStepFollowsADownloadThatItOnlyRefersTo) {
  Buffer<Word> x = buffer_of({7});
  const Token token;
  Words pageable{0};
  PinnedBuffer<Word> pinned{device(), 1};
  Flow flow{device()};
  flow.copy(x, pageable);
  flow.host([&pageable] { EXPECT_EQ(pageable[0], 7); }, reads(token));
  EXPECT_TRUE(orders_first_two(flow));
  flow.wait();
  flow.copy(x, pinned);
  flow.host([&pinned] { EXPECT_EQ(pinned[0], 7); }, reads(token));
  EXPECT_TRUE(orders_first_two(flow));
}

TEST_P(Undeclared, HostStepsThatReferToPinnedMemoryFollowKernelsThatDeclareIt) {
  PinnedBuffer<Word> pinned{device(), 1};
  Word* bare = pinned.data();
  for (const bool by_buffer : {false, true}) {
    pinned[0] = 0;
    Word seen = 0;
    Signal go{device()};
    Signal has_read{device()};
    Flow flow{device()};
    hold(flow, go, writes(pinned));
    stir(flow, pinned, 1);
    const auto note = [&](Word value) {
      seen = value;
      has_read.raise();
    };
    by_buffer ? flow.host([&] { note(pinned[0]); }) : flow.host([&] { note(*bare); });
    flow.submit();
    EXPECT_TRUE(has_read.stays_down());
    go.raise();
    flow.wait();
    EXPECT_EQ(seen, mixed(0, 1)) << by_buffer;
  }
}

TEST_P(Undeclared, HostStepsShareAnyPartOfAVectorThatTheyReferTo) {
  Buffer<Word> x = buffer_of({7});
  Words values(8);
  Flow flow{device()};
  flow.copy(x, Span{values}.subspan(4, 1));
  flow.host([&values] { EXPECT_EQ(values[4], 7); });
  EXPECT_TRUE(orders_first_two(flow));
  flow.wait();
  flow.host([&values] { values[5] = 9; });
  flow.host([&values] { EXPECT_EQ(values[5], 9); });
  EXPECT_TRUE(orders_first_two(flow));
  flow.copy(Span{values}.subspan(5, 1), x);
  EXPECT_EQ(flow.read(x), 9);
}

TEST_P(Undeclared, PointerKeepsItsBufferAlive) {
  Flow flow{device()};
  {
    Buffer<Word> x{device(), 1};
    stir_hidden(flow, x, 1);
  }
  Buffer<Word> next = buffer_of({5});
  EXPECT_EQ(flow.read(next), 5);
}

TEST_P(Undeclared, StepIsSkippedAfterAnyFailureAndSoAreItsFollowers) {
  Buffer<Word> x = buffer_of({0});
  Buffer<Word> y = buffer_of({0});
  Flow flow{device()};
  flow.host([] { throw std::runtime_error{"no luck"}; });
  stir_hidden(flow, x, 1);
  stir(flow, y, 1);
  EXPECT_TRUE(throws<CallableError>([&] { flow.wait(); }));
  EXPECT_EQ(contents(x), Words{0});
  EXPECT_EQ(contents(y), Words{0});
}

TEST_P(Undeclared, PointerToOneOfAPipelinesSpansIsNotCoveredByAnother) {
  const Words x = pattern(4);
  Words y(x.size());
  Pipeline{device()}.run(in(x), out(y), [&](Chunk& chunk, Span<const Word> from, Span<Word> to) {
    const Token token;
    chunk.flow().for_each(1, Nothing{}, reads(token));
    stir_hidden(chunk.flow(), to, 1, reads(from));
    EXPECT_TRUE(orders_first_two(chunk.flow()));
  });
}

TEST_P(Undeclared, TemporaryThatAnotherFlowUsesIsNotHandedOutAgain) {
  Flow owner{device()};
  Flow other{device()};
  const Word* used = nullptr;
  {
    Buffer<Word> scratch = owner.temporary<Word>(1);
    used = scratch.data();
    other.fill(scratch, 1);
  }
  for (int i = 0; i < 20; ++i) {
    Buffer<Word> scratch = owner.temporary<Word>(1);
    owner.fill(scratch, 2);
    EXPECT_NE(scratch.data(), used);
  }
}

}  // namespace
}  // namespace braid::test
