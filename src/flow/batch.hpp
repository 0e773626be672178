// Recorded steps.
#pragma once

#include <braid/access.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "device/allocation.hpp"
#include "device/backend.hpp"
#include "device/value_store.hpp"

namespace braid::detail {

/// What a step does, and what it keeps in `Step::launch.arguments`.
enum class StepKind : std::uint8_t {
  launch,
  on_stream,
  host,
  /// A copy by the device, or by a host thread; from its first access to its second.
  copy,
  host_copy,
  /// Its one argument is the pattern.
  fill,
  host_fill,
  /// Its one argument is a `StagedCopy`.
  staged_copy,
  /// Waits for outside work; its one argument is a `Ref<Snapshot>`.
  gate,
  /// Its one argument is a `Loop`.
  loop,
};

/// A lane runs its steps in order. The first three kinds are streams, the rest braid's threads.
enum class LaneKind : std::uint8_t { compute, upload, download, host, staged_upload, staged_download };
inline constexpr std::size_t lane_kind_count = 6;

inline bool is_stream(LaneKind kind) { return kind <= LaneKind::download; }

/// Which of a pipeline's times a step counts towards.
enum class Stage : std::uint8_t { upload, compute, download };

struct Step {
  StepKind kind = StepKind::launch;
  LaneKind lane = LaneKind::compute;
  Stage stage = Stage::compute;
  /// Every later step follows it.
  bool barrier = false;
  /// It may raise the flow's alarm.
  bool checks_keys = false;
  /// A copy that is to use no copy engine.
  bool by_kernel = false;
  Origin origin = {};
  Launch launch = {};
  Invoke invoke = nullptr;
  Capturing capturing = {};
  std::size_t first_access = 0;
  std::size_t access_count = 0;
};

inline bool is_write(const Declared& access) { return access.mode != AccessMode::read; }

/// Steps in program order, in flat storage that `clear` leaves for reuse.
class Batch {
 public:
  /// Copies the step's arguments, and keeps the buffers that it declares alive.
  void add(const Step& step, std::span<const Declared> accesses);
  /// Adds only what a planner looks at, and keeps nothing alive.
  void add_for_planning(LaneKind lane, bool barrier, std::span<const Declared> accesses);
  void append(const Batch& other);
  /// For a name that does not live for ever.
  const char* keep_name(const char* name) { return values_.keep(name); }
  void clear() noexcept;

  [[nodiscard]] bool empty() const noexcept { return steps_.empty(); }
  [[nodiscard]] std::size_t size() const noexcept { return steps_.size(); }
  [[nodiscard]] std::size_t capacity() const noexcept { return steps_.capacity(); }
  [[nodiscard]] std::size_t access_count() const noexcept { return accesses_.size(); }
  [[nodiscard]] std::size_t loop_count() const noexcept { return loop_count_; }
  [[nodiscard]] bool checks_keys() const noexcept { return checks_keys_; }
  const Step& operator[](std::size_t index) const { return steps_[index]; }
  [[nodiscard]] std::span<const Declared> accesses(const Step& step) const {
    return {accesses_.data() + step.first_access, step.access_count};
  }
  [[nodiscard]] std::span<const Ref<Allocation>> owners() const noexcept { return owners_; }
  [[nodiscard]] bool holds_orphan() const noexcept;

 private:
  void keep_alive(Allocation* owner);

  std::vector<Step> steps_;
  std::vector<Declared> accesses_;
  std::vector<Ref<Allocation>> owners_;
  ValueStore values_;
  std::size_t loop_count_ = 0;
  bool checks_keys_ = false;
};

/// The step's one argument.
template <class T>
const T& argument_of(const Step& step) {
  return *static_cast<const T*>(step.launch.arguments.values[0]);
}

}  // namespace braid::detail
