#include "device/region.hpp"

#include <algorithm>
#include <braid/error.hpp>
#include <cstdint>
#include <cstring>
#include <string>

#include "device/blame.hpp"

namespace braid::detail {
namespace {

std::string describe(const Region& region, std::size_t element_bytes) {
  const std::string width = std::to_string(region.row_bytes / element_bytes);
  return region.rows == 1 ? width : std::to_string(region.rows) + " rows of " + width;
}

void cut_like(Region& contiguous, const Region& model) {
  contiguous.rows = model.rows;
  contiguous.row_bytes = contiguous.pitch = model.row_bytes;
}

}  // namespace

void check_part(const char* call, std::size_t offset, std::size_t count, std::size_t size,
                const std::source_location& where) {
  if (offset <= size && count <= size - offset) return;
  as_call(call, where, [&] {
    throw UsageError{std::to_string(count) + " from offset " + std::to_string(offset) + " reach outside the " +
                     std::to_string(size) + " that there are"};
  });
}

void check_rect(std::size_t width, std::size_t height, std::size_t pitch, std::size_t size,
                const std::source_location& where) {
  if (width == 0 || height == 0) return;
  as_call("Rect", where, [&] {
    const std::string rows = std::to_string(height) + " rows of " + std::to_string(width) + " elements, " +
                             std::to_string(pitch) + " apart, ";
    if (pitch < width) throw UsageError{rows + "overlap; the pitch is counted in elements and is at least the width"};
    if (width > size || height - 1 > (size - width) / pitch) {
      throw UsageError{rows + "reach outside the " + std::to_string(size) + " that there are"};
    }
  });
}

bool overlap(const Region& a, const Region& b) {
  if (is_empty(a) || is_empty(b)) return false;
  auto row_a = reinterpret_cast<std::uintptr_t>(a.data);
  auto row_b = reinterpret_cast<std::uintptr_t>(b.data);
  const std::uintptr_t end = std::min(row_a + extent_bytes(a), row_b + extent_bytes(b));
  while (row_a < end && row_b < end) {
    if (row_a + a.row_bytes <= row_b) {
      row_a += a.pitch;
    } else if (row_b + b.row_bytes <= row_a) {
      row_b += b.pitch;
    } else {
      return true;
    }
  }
  return false;
}

CopyRequest matched(CopyRequest request) {
  Region& from = request.from;
  Region& to = request.to;
  const bool fits = size_bytes(from) == size_bytes(to) &&
                    (is_empty(from) || is_contiguous(from) || is_contiguous(to) || from.rows == to.rows);
  if (!fits) {
    throw UsageError{"the source has " + describe(from, request.element_bytes) + " elements, but the destination has " +
                     describe(to, request.element_bytes) + "; copy parts of equal size"};
  }
  if (overlap(from, to)) throw UsageError{"the source and the destination overlap; copy through a temporary"};
  if (is_contiguous(from) && is_contiguous(to)) {
    from = flattened(from);
    to = flattened(to);
  } else if (is_contiguous(from)) {
    cut_like(from, to);
  } else if (is_contiguous(to)) {
    cut_like(to, from);
  }
  return request;
}

void copy_rows(const Region& from, const Region& to) {
  for (std::size_t row = 0; row < from.rows; ++row) {
    std::memcpy(to.data + (row * to.pitch), from.data + (row * from.pitch), from.row_bytes);
  }
}

void fill_rows(const Region& to, const void* pattern, std::size_t pattern_bytes) {
  // The filled part doubles up to a length that stays in cache, and is then repeated.
  const std::size_t longest = pattern_bytes * 1024;
  for (std::size_t row = 0; row < to.rows; ++row) {
    std::byte* data = to.data + (row * to.pitch);
    std::memcpy(data, pattern, pattern_bytes);
    for (std::size_t done = pattern_bytes; done < to.row_bytes;) {
      const std::size_t more = std::min({done, longest, to.row_bytes - done});
      std::memcpy(data + done, data, more);
      done += more;
    }
  }
}

}  // namespace braid::detail
