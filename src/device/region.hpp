// Arithmetic on rows of bytes.
#pragma once

#include <braid/span.hpp>
#include <cstddef>

namespace braid::detail {

inline bool is_empty(const Region& region) { return region.row_bytes == 0 || region.rows == 0; }
inline bool is_contiguous(const Region& region) { return region.rows == 1 || region.pitch == region.row_bytes; }
inline std::size_t size_bytes(const Region& region) { return region.row_bytes * region.rows; }

/// From the first byte to the last, gaps included.
inline std::size_t extent_bytes(const Region& region) {
  return is_empty(region) ? 0 : ((region.rows - 1) * region.pitch) + region.row_bytes;
}

inline Region linear_region(void* data, std::size_t bytes, Allocation* owner = nullptr) {
  return {static_cast<std::byte*>(data), bytes, 1, bytes, owner};
}

/// As one row, if it has no gaps.
inline Region flattened(const Region& region) {
  return is_contiguous(region) ? linear_region(region.data, size_bytes(region), region.owner) : region;
}

bool overlap(const Region& a, const Region& b);

/// Gives both sides the same rows, a single one where it can. Throws `UsageError` if their sizes or
/// shapes differ, or if they overlap.
CopyRequest matched(CopyRequest request);

/// On the CPU; both regions have the same rows.
void copy_rows(const Region& from, const Region& to);
void fill_rows(const Region& to, const void* pattern, std::size_t pattern_bytes);

}  // namespace braid::detail
