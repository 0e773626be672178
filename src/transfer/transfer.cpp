#include "transfer/transfer.hpp"

#include <algorithm>
#include <bit>

#include "base/shortcuts.hpp"
#include "memory/region.hpp"
#include "transfer/bulk_copy.hpp"
#include "transfer/policy.hpp"

namespace braid::detail {

Budget::Budget(std::size_t total_bytes, int flow_priority)
    : piece_bytes(std::clamp(std::bit_floor(total_bytes / policy::pieces_wanted), policy::min_piece_bytes,
                             policy::usual_piece_bytes)),
      pieces((total_bytes / piece_bytes) + 1),
      exceeds_cache(total_bytes >= policy::cache_bytes),
      priority(flow_priority) {}

std::size_t piece_limit(const Transfer& transfer, bool beside_uploads) {
  // Two threads in one huge page would wait for each other.
  const bool is_mapped = transfer.host.file != nullptr && transfer.host.file->is_mapped();
  const bool is_long_download =
      transfer.direction == Direction::download && size_bytes(transfer.device) >= policy::long_download_bytes;
  return is_mapped || (is_long_download && !beside_uploads && is_on(Shortcut::whole_slots))
             ? slot_bytes
             : transfer.budget->piece_bytes;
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
