// Each field of a step, changed alone, shows in just the answers that it should.
#include "flow/identity.hpp"

#include <gtest/gtest.h>

#include <array>
#include <functional>

namespace braid::detail {
namespace {

enum class Needs : std::uint8_t { another_graph, a_patch, another_step, nothing };

struct Change {
  const char* field;
  Needs needs;
  std::function<void(Step&)> make;
};

#define CHANGE(needs, field, value)                              \
  Change {                                                       \
    #field, Needs::needs, [](Step& step) { step.field = value; } \
  }

void other_code(void* const* /*values*/, std::size_t /*begin*/, std::size_t /*end*/) {}
void other_callable(void* const* /*values*/, NativeStream /*stream*/) {}
int somewhere = 0;

const std::vector<Change> changes{
    CHANGE(another_graph, op.kind, OpKind::host_call),
    CHANGE(another_graph, op.mover, Mover::kernel),
    CHANGE(another_graph, op.access_count, 0),
    CHANGE(another_graph, op.invoke, other_callable),
    CHANGE(another_graph, op.capturing.allowed, true),
    CHANGE(another_graph, op.capturing.target, 1),
    CHANGE(another_graph, op.launch.kernel.on_gpu, &somewhere),
    CHANGE(another_graph, op.launch.kernel.on_host, other_code),
    CHANGE(another_graph, op.launch.shape.cluster.z, 2),
    CHANGE(another_graph, op.launch.shape.cooperative, true),
    CHANGE(another_graph, op.launch.shape.early_start, true),
    CHANGE(another_graph, lane, LaneKind::upload),
    CHANGE(another_graph, barrier, true),
    CHANGE(another_graph, in_order, true),
    CHANGE(another_graph, copy.crossing, Crossing::upload),
    CHANGE(another_graph, copy.mover_in_graph, Mover::kernel),
    CHANGE(another_graph, copy.gains_by_overlap, true),
    CHANGE(another_graph, copy.is_unpatchable, true),
    CHANGE(a_patch, op.launch.shape.grid.y, 2),
    CHANGE(a_patch, op.launch.shape.block.z, 2),
    CHANGE(a_patch, op.launch.shape.shared_bytes, 4),
    CHANGE(a_patch, op.capturing.keyed, true),
    CHANGE(a_patch, op.capturing.key, 1),
    CHANGE(another_step, op.origin.name, "other"),
    CHANGE(another_step, op.origin.where, std::source_location::current()),
    CHANGE(another_step, op.handle, &somewhere),
    CHANGE(another_step, op.launch.items, 1),
    CHANGE(another_step, op.launch.arguments.types, value_types<float>),
    CHANGE(another_step, is_opaque, true),
    CHANGE(another_step, reaches_pageable, true),
    CHANGE(another_step, writes_pinned, true),
    CHANGE(another_step, takes_value, true),
    CHANGE(another_step, is_internal, true),
    CHANGE(another_step, checks_keys, true),
    CHANGE(another_step, is_repeatable, true),
    CHANGE(another_step, copy.is_prestaged, true),
    CHANGE(nothing, adds_owner, true),
    CHANGE(nothing, op.element_bytes, 4),
};

#undef CHANGE

Needs needs_of(const Step& before, const Step& after) {
  std::vector<std::uint64_t> ours;
  std::vector<std::uint64_t> theirs;
  append_topology(before, ours);
  append_topology(after, theirs);
  NodeContents node;
  node.update(before);
  const bool is_same_step = is_same_but_for_values(before, after);
  if (ours == theirs && !node.update(after)) return is_same_step ? Needs::nothing : Needs::another_step;
  EXPECT_FALSE(is_same_step);
  return ours == theirs ? Needs::a_patch : Needs::another_graph;
}

TEST(Identity, EachFieldHasItsPart) {
  const Declared access{linear_region(&somewhere, 4)};
  const Step step{kernel_op({}, {&access, 1}, {})};
  for (const Change& change : changes) {
    Step changed = step;
    change.make(changed);
    EXPECT_EQ(needs_of(step, changed), change.needs) << change.field;
  }
}

TEST(Identity, ACopyThatMovesNeedsAPatchAndOneWithGapsAnotherGraph) {
  std::array<char, 64> bytes{};
  const Region from = linear_region(bytes.data(), 8);
  const Sides sides{from, linear_region(&bytes[32], 8)};
  EXPECT_EQ(needs_of({sides.op()}, {Sides{from, linear_region(&bytes[40], 8)}.op()}), Needs::a_patch);
  const Region rows{from.data, 4, 2, 16};
  EXPECT_EQ(needs_of({sides.op()}, {Sides{rows, sides.both[1].region}.op()}), Needs::another_graph);
}

TEST(Identity, ANodeNoticesANewValueAndACallableWithNoKey) {
  int value = 1;
  ArgumentList list{value};
  Step step{kernel_op({.arguments = list.view()}, {}, {})};
  NodeContents node;
  EXPECT_TRUE(node.update(step));
  EXPECT_FALSE(node.update(step));
  value = 2;
  EXPECT_TRUE(node.update(step));
  step.op.kind = OpKind::library_call;
  EXPECT_TRUE(node.update(step));
  EXPECT_TRUE(node.update(step));
}

}  // namespace
}  // namespace braid::detail
