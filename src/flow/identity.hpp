// "Is this the same step?" is answered here alone. A field that is missed would replay stale work, so each struct is
// taken apart by a structured binding, which stops compiling when the struct gains a field.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include "base/arithmetic.hpp"
#include "flow/step.hpp"
#include "memory/addresses.hpp"
#include "memory/region.hpp"

namespace braid::detail {

/// What a change to a part of a step costs.
enum class Aspect : std::uint8_t {
  /// It decides the step's dependencies or the kind of its node, so a change needs another graph.
  topology,
  /// A change needs a patch, or a new capture. So does one to an access or to an argument's value.
  parameters,
  /// No graph holds it, but one step cannot stand in for another that differs.
  rest,
};

struct StepName {
  const char* text;

  friend bool operator==(StepName a, StepName b) { return a.text == b.text || std::strcmp(a.text, b.text) == 0; }
};

/// Names the code that a callable runs; 0 for any other operation.
inline std::uintptr_t callable_of(const Op& op) {
  return reinterpret_cast<std::uintptr_t>(op.invoke) + (op.capturing.target * golden_ratio);
}

/// Calls `use` with the fields of that aspect.
template <Aspect Wanted, class Use>
[[gnu::always_inline]] inline decltype(auto) with_identity(const Step& step, const Use& use) {
  // These have no part. `adds_owner` is its batch's note, and `element_bytes` only words errors. A prepared launch has
  // no `unshaped`, and `kernel_name`, `loaded` and `can_start_early` follow from the kernel's code. The arguments'
  // `count` follows from their `types`, and `have_same_values` compares their `values`.
  const auto& [op, lane, copy, barrier, in_order, is_opaque, reaches_pageable, writes_pinned, takes_value, is_internal,
               checks_keys, is_repeatable, adds_owner] = step;
  const auto& [kind, mover, element_bytes, origin, launch, accesses, access_count, invoke, capturing, handle] = op;
  const auto& [crossing, is_prestaged, mover_in_graph, gains_by_overlap, is_unpatchable] = copy;
  const auto& [name, where] = origin;
  const auto& [kernel, shape, items, arguments, unshaped] = launch;
  const auto& [values, types, count] = arguments;
  const auto& [on_gpu, on_host, kernel_name, loaded, can_start_early] = kernel;
  const auto& [grid, block, shared_bytes, cluster, cooperative, early_start] = shape;
  const auto& [may_be_captured, is_keyed, key, target] = capturing;
  const std::size_t pattern_bytes = kind == OpKind::fill ? types[0].size : 0;

  if constexpr (Wanted == Aspect::topology) {
    const bool is_pitched_copy = kind == OpKind::copy && !is_one_row(accesses[0].region);
    const std::uintptr_t code = on_gpu != nullptr    ? reinterpret_cast<std::uintptr_t>(on_gpu)
                                : on_host != nullptr ? reinterpret_cast<std::uintptr_t>(on_host)
                                                     : callable_of(op);
    // After the first three, only bools, and enums of up to 16 values.
    return use(code, cluster, access_count, kind, mover, lane, crossing, mover_in_graph, barrier, in_order, cooperative,
               early_start, may_be_captured, pattern_bytes == 1, is_pitched_copy, gains_by_overlap, is_unpatchable);
  } else if constexpr (Wanted == Aspect::parameters) {
    return use(grid, block, shared_bytes, key, is_keyed, pattern_bytes);
  } else {
    return use(where.line(), where.file_name(), items, types, on_host, handle, is_opaque, reaches_pageable,
               writes_pinned, takes_value, is_internal, checks_keys, is_repeatable, is_prestaged, StepName{name});
  }
}

template <Aspect Wanted>
[[gnu::flatten]] bool have_same(const Step& a, const Step& b) {
  return with_identity<Wanted>(a, [&](const auto&... ours) {
    return with_identity<Wanted>(b, [&](const auto&... theirs) { return ((ours == theirs) && ...); });
  });
}

/// Appends words that are equal just where the steps' topologies are. The first is never all ones.
[[gnu::flatten]] inline void append_topology(const Step& step, std::vector<std::uint64_t>& words) {
  with_identity<Aspect::topology>(
      step, [&]<class... Flag>(std::uintptr_t code, const Dim& cluster, std::size_t access_count, Flag... flags) {
        const bool has_cluster = cluster != Dim{};
        std::uint64_t word = (access_count << 1U) | (has_cluster ? 1U : 0U);
        ((word = (word << (std::is_enum_v<Flag> ? 4U : 1U)) | static_cast<std::uint64_t>(flags)), ...);
        words.push_back(word);
        words.push_back(code);
        if (has_cluster) words.insert(words.end(), {cluster.x, cluster.y, cluster.z});
      });
}

inline bool is_same(const Declared& a, const Declared& b) {
  const auto& [region, mode, role] = a;
  const auto& [data, row_bytes, rows, pitch, owner, slices, slice_pitch] = region;
  const Region& other = b.region;
  return data == other.data && row_bytes == other.row_bytes && rows == other.rows && pitch == other.pitch &&
         owner == other.owner && slices == other.slices && slice_pitch == other.slice_pitch && mode == b.mode &&
         role == b.role;
}

inline bool are_same(std::span<const Declared> a, std::span<const Declared> b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (!is_same(a[i], b[i])) return false;
  }
  return true;
}

/// Whether they conflict with the same steps.
inline bool use_same_bytes(std::span<const Declared> a, std::span<const Declared> b) {
  return std::ranges::equal(a, b, [](const Declared& x, const Declared& y) {
    return same_bytes(x.region, y.region) && is_write(x) == is_write(y);
  });
}

/// For arguments of the same types, which hold nothing but bytes. Padding can only make equal values look different.
inline bool have_same_values(const Arguments& a, const Arguments& b) {
  for (std::size_t i = 0; i < a.count; ++i) {
    const ValueType& type = a.types[i];
    // With the size a constant, the usual case needs no call.
    const bool differs = type.size == sizeof(void*)
                             ? std::memcmp(a.values[i], b.values[i], sizeof(void*)) != 0
                             : !type.empty && std::memcmp(a.values[i], b.values[i], type.size) != 0;
    if (differs) return false;
  }
  return true;
}

inline bool is_same_but_for_values(const Step& a, const Step& b) {
  return have_same<Aspect::topology>(a, b) && have_same<Aspect::parameters>(a, b) && have_same<Aspect::rest>(a, b) &&
         are_same(accesses_of(a), accesses_of(b));
}

/// For arguments of the same types: whether no word that could be a pointer differs.
inline bool have_same_addresses(const Arguments& a, const Arguments& b) {
  bool are_same = true;
  const auto compare = [&](const Arguments& ours, const Arguments& theirs) {
    for_each_address(ours, 0, [&](std::uintptr_t word, std::size_t index, std::size_t offset) {
      are_same = are_same &&
                 std::memcmp(&word, static_cast<const std::byte*>(theirs.values[index]) + offset, sizeof word) == 0;
    });
  };
  compare(a, b);
  compare(b, a);
  return are_same;
}

/// Whether a launch as the caller wrote it, with no name, is sure to become that step if it `have_same_values`. It is
/// enough that it `has_same_extent` and they `have_same_addresses`.
[[gnu::always_inline]] inline bool may_become(const Launch& launch, std::span<const Declared> accesses,
                                              const std::source_location& where, const Step& step) {
  // A functor's `items` are among its arguments, and so are the extents that decide a strided one's shape.
  const auto& [kernel, shape, items, arguments, unshaped] = launch;
  const Launch& made = step.op.launch;
  const Origin& origin = step.op.origin;
  const bool same_shape = unshaped != nullptr ? unshaped->work.spread == Spread::strided : shape == made.shape;
  return step.op.kind == OpKind::kernel && same_shape && kernel.on_gpu == made.kernel.on_gpu &&
         kernel.on_host == made.kernel.on_host && arguments.types == made.arguments.types &&
         origin.name == made.kernel.name && where.line() == origin.where.line() &&
         where.file_name() == origin.where.file_name() && are_same(accesses, accesses_of(step));
}

/// For a launch that `may_become` the step. True of one with a shape of its own.
inline bool has_same_extent(const Launch& launch, const Step& step) {
  Arguments extent = launch.arguments;
  extent.count = launch.unshaped != nullptr ? launch.unshaped->extent_arguments : 0;
  return have_same_values(extent, step.op.launch.arguments);
}

/// What a graph's node was last given, for a step of the node's topology.
class NodeContents {
 public:
  /// Takes the step's, and says whether they may differ.
  bool update(const Step& step);
  void clear() noexcept { parameters_.reset(); }

 private:
  /// As `with_identity` gives them; nothing before the first step.
  std::optional<std::tuple<Dim, Dim, std::size_t, std::uint64_t, bool, std::size_t>> parameters_;
  /// Of the accesses and the arguments.
  std::vector<std::byte> bytes_;
};

}  // namespace braid::detail
