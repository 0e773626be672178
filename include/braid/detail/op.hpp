// The one form of an operation: a stream runs it, a graph holds it as a node, and a flow as a step.
#pragma once

#include <braid/access.hpp>
#include <braid/detail/callable.hpp>
#include <braid/detail/kernel.hpp>
#include <braid/detail/origin.hpp>
#include <cstddef>
#include <cstdint>

namespace braid::detail {

enum class OpKind : std::uint8_t {
  none,
  kernel,
  /// From its first access to its second.
  copy,
  /// Of its one access, with its one argument as the pattern.
  fill,
  /// CUDA's kind. Its one argument is a `Callback<>`, and once it is checked its handle is a `HostFunction`.
  host_function,
  /// Their handle is an event.
  record,
  wait,
  /// Its handle is a graph.
  child,
  /// The callable of an `on_stream` step, and of a host step.
  library_call,
  host_call,
  /// A flow's `repeat_until`.
  loop,
  /// A node that braid did not make.
  other,
};

/// What moves the bytes of a copy or a fill.
enum class Mover : std::uint8_t {
  /// CUDA's own call.
  driver,
  /// One of braid's kernels. It keeps its stream's priority, and a graph can patch it whatever its shape.
  kernel,
  cpu,
  /// The CPUs and a copy engine in turn, through pinned memory.
  staging,
  /// A flow's fill before it is routed, which may be of any memory.
  undecided,
};

/// It owns nothing. A new field needs its place in `with_identity`.
struct Op {
  OpKind kind = OpKind::none;
  Mover mover = Mover::driver;
  /// For a copy.
  std::uint32_t element_bytes = 1;
  /// A kernel with a null name gets its own when it is checked.
  Origin origin = {};
  /// Every kind has its arguments here.
  Launch launch = {};
  const Declared* accesses = nullptr;
  std::size_t access_count = 0;
  Invoke invoke = nullptr;
  Capturing capturing = {};
  void* handle = nullptr;
};

inline Op kernel_op(const Launch& launch, const Declarations& declared, const Origin& origin) {
  return {.kind = OpKind::kernel,
          .origin = origin,
          .launch = launch,
          .accesses = declared.first,
          .access_count = declared.count};
}

/// A copy's accesses, which must outlive its operation.
struct Sides {
  Sides() = default;
  Sides(const Region& from, const Region& to) : both{{from, AccessMode::read}, {to, AccessMode::write}} {}

  [[nodiscard]] Op op(const Origin& origin = {}, std::size_t element_bytes = 1) const {
    return {.kind = OpKind::copy,
            .element_bytes = static_cast<std::uint32_t>(element_bytes),
            .origin = origin,
            .accesses = both,
            .access_count = 2};
  }

  Declared both[2];
};

inline Op fill_op(const Declared& to, const Arguments& pattern, const Origin& origin = {}) {
  return {.kind = OpKind::fill, .origin = origin, .launch = {.arguments = pattern}, .accesses = &to, .access_count = 1};
}

}  // namespace braid::detail
