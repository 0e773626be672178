// A call that puts work in a stream, read from its arguments.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "tool/run/reach.hpp"

namespace braid::shim {

/// All of a launch but its kernel, arguments and stream.
struct Shape {
  struct Attribute {
    bool operator==(const Attribute&) const = default;
    cu::LaunchKey key = cu::LaunchKey::ignore;
    cu::Dimensions value = {};
  };

  bool operator==(const Shape&) const = default;

  cu::Dimensions grid = {};
  cu::Dimensions block = {};
  unsigned shared_bytes = 0;
  /// Of the one buffer that holds all arguments, if they came so.
  std::size_t packed_bytes = 0;
  unsigned attribute_count = 0;
  std::array<Attribute, 6> attributes = {};
};

struct Bytes {
  cu::Address begin = 0;
  std::size_t size = 0;
};

/// It points into the caller's memory.
struct Work {
  [[nodiscard]] cu::Handle event() const { return recorded != 0 ? recorded : awaited; }
  [[nodiscard]] Reach reach() const { return {stream, event(), recorded != 0}; }

  cu::Handle stream = 0;

  cu::Handle function = 0;
  Shape shape = {};
  void** parameters = nullptr;
  const std::byte* packed = nullptr;

  Bytes written = {};
  Bytes read = {};

  bool calls_host = false;

  cu::Handle recorded = 0;
  cu::Handle awaited = 0;
};

/// Nothing if it is of a form that is never queued.
std::optional<Work> work_of(const Entry& entry, const Arguments& arguments);

}  // namespace braid::shim
