// A staged copy, as it passes through the pinned ring.
#pragma once

#include <braid/span.hpp>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "device/device_state.hpp"
#include "io/open_file.hpp"
#include "transfer/pieces.hpp"

namespace braid::detail {

enum class Direction : std::uint8_t { upload, download };

/// The size of a slot of the ring, and so of the largest piece.
inline constexpr std::size_t slot_bytes = huge_page_bytes;

/// Limits that a group of transfers shares. Only the stager touches it once they are submitted.
struct Budget {
  /// For transfers of about `total_bytes` in each direction.
  Budget(std::size_t total_bytes, int flow_priority);

  std::size_t piece_bytes;
  std::size_t pieces;
  bool exceeds_cache;
  /// Transfers with a lower number get slots first.
  int priority;
  std::size_t max_threads = SIZE_MAX;
  std::size_t max_slots = SIZE_MAX;

  std::size_t threads = 0;
  std::size_t slots = 0;
};

/// Pageable memory, or a file from `file_offset` on, in the shape of the device's side.
struct HostSide {
  Region memory;
  const OpenFile* file = nullptr;
  std::size_t file_offset = 0;
};

/// The argument of a copy whose mover is `Mover::staging`.
struct StagedCopy {
  Direction direction = Direction::upload;
  HostSide host;
  Region device;
  std::shared_ptr<Budget> budget;
};

struct TransferOutcome {
  std::exception_ptr error;
  /// The epoch if it failed while waiting to start.
  std::chrono::steady_clock::time_point started;
};

struct Transfer {
  Direction direction = Direction::upload;
  HostSide host;
  Region device;
  /// It starts once these are complete.
  std::vector<Ref<Snapshot>> after;
  std::shared_ptr<Budget> budget;
  /// Called once, on one of the stager's threads, when nothing touches either side any more.
  std::function<void(TransferOutcome)> done;
};

/// The most bytes that the transfer's next piece should have.
std::size_t piece_limit(const Transfer& transfer, bool beside_uploads);

/// Moves a piece between the transfer's host side and a slot.
void copy_host_side(const Transfer& transfer, const Piece& piece, std::byte* slot);

}  // namespace braid::detail
