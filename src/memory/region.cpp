#include "memory/region.hpp"

#include <algorithm>
#include <braid/error.hpp>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

#include "base/blame.hpp"
#include "memory/overlap.hpp"

namespace braid::detail {
namespace {

std::string describe(const Region& region, std::size_t element_bytes) {
  std::string text = std::to_string(region.row_bytes / element_bytes);
  if (!is_one_row(region)) text = std::to_string(region.rows) + " rows of " + text;
  return region.slices == 1 ? text : std::to_string(region.slices) + " slices of " + text;
}

Region slices_as_rows(const Region& region) {
  return {region.data, region.row_bytes * region.rows, region.slices, region.slice_pitch, region.owner};
}

/// Gives `flat` the shape of `model`, if they differ only in an axis of length 1.
void align_axes(Region& flat, const Region& model, std::size_t element_bytes) {
  if (flat.slices != 1 || model.row_bytes != element_bytes || flat.rows != model.slices) return;
  if (flat.pitch % element_bytes != 0) return;
  flat = {flat.data, element_bytes, model.rows, element_bytes, flat.owner, flat.rows, flat.pitch};
}

}  // namespace

void refuse_part(const char* call, std::size_t offset, std::size_t count, std::size_t size,
                 const std::source_location& where) {
  UsageError error{std::to_string(count) + " from offset " + std::to_string(offset) + " reach outside the " +
                   std::to_string(size) + " that there are"};
  Blame::call(error, call, where);
  throw std::move(error);
}

Region flattened(const Region& region) {
  if (is_contiguous(region)) return linear_region(region.data, size_bytes(region), region.owner);
  if (region.slices == 1) return region;
  if (region.rows == 1 || region.pitch == region.row_bytes) return slices_as_rows(region);
  if (region.slice_pitch != region.rows * region.pitch) return region;
  return {region.data, region.row_bytes, region.rows * region.slices, region.pitch, region.owner};
}

Region packed_like(std::byte* data, const Region& model, Allocation* owner) {
  return {data, model.row_bytes, model.rows, model.row_bytes, owner, model.slices, model.rows * model.row_bytes};
}

CopyRequest matched(CopyRequest request) {
  const auto refuse = [&] {
    throw UsageError{"the source has " + describe(request.from, request.element_bytes) +
                     " elements, but the destination has " + describe(request.to, request.element_bytes) +
                     "; copy parts of equal size and shape"};
  };
  Region from = request.from;
  Region to = request.to;
  if (size_bytes(from) != size_bytes(to)) refuse();
  if (is_empty(from)) return request;
  if (is_contiguous(to)) {
    from = flattened(from);
    to = packed_like(to.data, from, to.owner);
  } else if (is_contiguous(from)) {
    to = flattened(to);
    from = packed_like(from.data, to, from.owner);
  } else {
    if (from.rows == 1) from = slices_as_rows(from);
    if (to.rows == 1) to = slices_as_rows(to);
    if (from.slices != 1) align_axes(to, from, request.element_bytes);
    if (to.slices != 1) align_axes(from, to, request.element_bytes);
    if (!same_shape(from, to)) refuse();
    if (same_shape(flattened(from), flattened(to))) {
      from = flattened(from);
      to = flattened(to);
    }
  }
  if (overlap(request.from, request.to))
    throw UsageError{"the source and the destination overlap; copy through a temporary"};
  return {from, to, request.element_bytes};
}

void copy_rows(const Region& from, const Region& to) {
  for (std::size_t slice = 0; slice < from.slices; ++slice) {
    for (std::size_t row = 0; row < from.rows; ++row)
      std::memcpy(row_of(to, slice, row), row_of(from, slice, row), from.row_bytes);
  }
}

void fill_rows(const Region& to, const void* pattern, std::size_t pattern_bytes) {
  // The filled part doubles up to a length that stays in cache, and is then repeated.
  const std::size_t longest = pattern_bytes * 1024;
  for (std::size_t row = 0; row < to.rows * to.slices; ++row) {
    std::byte* data = row_of(to, row / to.rows, row % to.rows);
    std::memcpy(data, pattern, pattern_bytes);
    for (std::size_t done = pattern_bytes; done < to.row_bytes;) {
      const std::size_t more = std::min({done, longest, to.row_bytes - done});
      std::memcpy(data + done, data, more);
      done += more;
    }
  }
}

}  // namespace braid::detail
