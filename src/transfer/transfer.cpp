#include "transfer/transfer.hpp"

#include <algorithm>
#include <bit>

#include "device/region.hpp"
#include "transfer/bulk_copy.hpp"

namespace braid::detail {
namespace {

/// Smaller transfers are cut finer, so that several threads share them.
constexpr std::size_t smallest_piece_bytes = std::size_t{256} << 10U;
constexpr std::size_t pieces_wanted = 16;
constexpr std::size_t cache_bytes = std::size_t{16} << 20U;
/// With no upload to share the slots, whole ones made a download of 1 GiB 8% quicker, and steadier. A short one would
/// lose that again on emptying its last slot.
constexpr std::size_t long_download_bytes = std::size_t{256} << 20U;

}  // namespace

Budget::Budget(std::size_t total_bytes, int flow_priority)
    : piece_bytes(std::clamp(std::bit_floor(total_bytes / pieces_wanted), smallest_piece_bytes, usual_piece_bytes)),
      pieces((total_bytes / piece_bytes) + 1),
      exceeds_cache(total_bytes >= cache_bytes),
      priority(flow_priority) {}

std::size_t piece_limit(const Transfer& transfer, bool beside_uploads) {
  // Two threads in one huge page would wait for each other.
  const bool is_mapped = transfer.host.file != nullptr && transfer.host.file->is_mapped();
  const bool is_long_download =
      transfer.direction == Direction::download && size_bytes(transfer.device) >= long_download_bytes;
  return is_mapped || (is_long_download && !beside_uploads) ? slot_bytes : transfer.budget->piece_bytes;
}

Piece next_piece(const Region& region, const Piece& previous, std::size_t piece_bytes) {
  Piece piece{previous.slice, 1, previous.row, 1, previous.offset + previous.row_bytes, 0};
  if (piece.offset == region.row_bytes) {
    piece.row += previous.rows;
    piece.offset = 0;
  }
  if (piece.row == region.rows) {
    piece.slice += previous.slices;
    piece.row = 0;
  }
  if (piece.slice == region.slices) return {};
  piece.row_bytes = std::min(piece_bytes, region.row_bytes - piece.offset);
  if (piece.row_bytes != region.row_bytes) return piece;
  const std::size_t rows_that_fit = piece_bytes / region.row_bytes;
  piece.rows = std::min(rows_that_fit, region.rows - piece.row);
  if (piece.rows == region.rows) piece.slices = std::min(rows_that_fit / region.rows, region.slices - piece.slice);
  return piece;
}

Region part_of(const Region& region, const Piece& piece) {
  std::byte* data = row_of(region, piece.slice, piece.row) + piece.offset;
  return {data, piece.row_bytes, piece.rows, region.pitch, nullptr, piece.slices, region.slice_pitch};
}

Region packed(std::byte* slot, const Piece& piece) {
  return packed_like(slot, {.row_bytes = piece.row_bytes, .rows = piece.rows, .slices = piece.slices});
}

void copy_host_side(const Transfer& transfer, const Piece& piece, std::byte* slot) {
  const HostSide& host = transfer.host;
  const bool upload = transfer.direction == Direction::upload;
  if (host.file != nullptr) {
    const std::size_t offset = host.file_offset + piece.offset;
    return upload ? host.file->read(offset, slot, piece.row_bytes) : host.file->write(offset, slot, piece.row_bytes);
  }
  const Region memory = part_of(host.memory, piece);
  if (!is_one_row(memory) || !transfer.budget->exceeds_cache)
    return upload ? copy_rows(memory, packed(slot, piece)) : copy_rows(packed(slot, piece), memory);
  // Cached stores on the way in: the copy engine reads the slot next, and finds it in the cache.
  if (upload) return bulk_copy(slot, memory.data, piece.row_bytes, Stores::cached);
  bulk_copy(memory.data, slot, piece.row_bytes, Stores::streaming);
}

}  // namespace braid::detail
