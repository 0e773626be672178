#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>

#include "tool/run/kernels.hpp"
#include "tool/run/memory.hpp"

namespace braid::shim {

/// What the driver has accepted in one context. A call is queued only if its like has succeeded before, so a call that
/// is invalid goes to the driver, and gives its own error.
struct Precedents {
  struct Event {
    unsigned long long context_id = 0;
    bool has_timing = false;
    /// The count of captures when it was last recorded outside one. A stream cannot wait for a captured event.
    std::uint64_t recorded_after = UINT64_MAX;
    /// The queue's counts up to its latest record, and its latest use of either kind.
    std::uint64_t recorded_at = 0;
    std::uint64_t used_until = 0;
    /// Of that use.
    cu::Handle stream = 0;
  };

  explicit Precedents(Limits& limits) : kernels(limits) {}

  /// For a launch, `kernel` receives its kernel.
  [[nodiscard]] bool allow(const Work& work, const Kernel*& kernel) const;
  /// The work has been queued, and the queue's count is now `position`.
  void note_queued(const Work& work, std::uint64_t position);
  /// The driver has just accepted it, outside any capture, with `context` current.
  void learn(const Driver& driver, const Work& work);
  /// Forgets what a call of that kind may undo. `stream` is one that is destroyed.
  void forget(Kind change, cu::Handle stream);

  /// One that is not known is shared between processes, and so has none.
  [[nodiscard]] bool has_timing(cu::Handle event) const;

  cu::Handle context = 0;
  unsigned long long context_id = 0;
  std::uint64_t captures_begun = 0;
  std::unordered_set<cu::Handle> streams;
  /// Those that no other process can see. They are known only from their making, so they outlast a doubt of the
  /// context.
  std::unordered_map<cu::Handle, Event> events;
  Kernels kernels;
  DeviceMemory readable;
  DeviceMemory writable;
  bool has_called_host = false;
};

}  // namespace braid::shim
