#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <unordered_map>

#include "tool/run/driver.hpp"

namespace braid::shim {

/// Tells whether a kernel's limits on shared memory and occupancy may have changed since something was learnt of it.
///
/// cuDNN's batch normalisation sets its limit anew for each layer, which says nothing of any other kernel. One kernel
/// has several handles, but one name. So changes are counted for groups of names.
class Limits {
 public:
  /// A launch and the calls for a `CUfunction` take either kind of handle.
  struct Subject {
    cu::Handle handle = 0;
    bool is_known_as_kernel = false;
  };
  struct Stamp {
    std::size_t group = 0;
    std::uint64_t changes = 0;
  };

  explicit Limits(const Driver& driver) : driver_(driver) {}

  /// The driver has just accepted that handle. With none, it stands for all kernels.
  [[nodiscard]] Stamp stamp(const Subject& subject);
  [[nodiscard]] bool holds(const Stamp& stamp) const { return changes_[stamp.group] == stamp.changes; }
  /// A change of all kernels also lets their handles be given out again.
  void note_change(const Subject& subject);

 private:
  static constexpr std::size_t unnamed = 1024;

  std::size_t group_of(const Subject& subject);

  const Driver& driver_;
  std::unordered_map<cu::Handle, std::size_t> groups_;
  std::array<std::uint64_t, unnamed + 1> changes_ = {};
};

}  // namespace braid::shim
