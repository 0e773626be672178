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

/// About 2 µs on the link.
inline constexpr std::size_t longest_short_copy_bytes = std::size_t{64} << 10U;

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
  /// It is the reason that its batch keeps some buffer alive.
  bool adds_owner = false;
  /// A callable with a key that does not change itself, so that equal steps do equal work.
  bool is_repeatable = false;
  Origin origin = {};
  Launch launch = {};
  Invoke invoke = nullptr;
  Capturing capturing = {};
  std::size_t first_access = 0;
  std::size_t access_count = 0;
};

inline bool is_write(const Declared& access) { return access.mode != AccessMode::read; }

class KeptBatch;

/// Steps in program order, in flat storage that `clear` leaves for reuse.
///
/// A batch may expect to repeat a model. While its steps do, it only points at the model's, and keeps its
/// own just where an argument's value differs.
class Batch {
 public:
  /// Only for an empty batch. The model does not change, and `can_be_model()`.
  void expect(const Ref<KeptBatch>& model);
  /// The same, and takes all the model's steps. The model keeps their buffers alive.
  void repeat(const Ref<KeptBatch>& model);
  /// Steps that hold nothing but bytes, and run none of the caller's code on the host unless it is repeatable.
  [[nodiscard]] bool can_be_model() const;
  /// A copy that keeps no buffer alive.
  [[nodiscard]] Ref<KeptBatch> as_model() const;
  /// The model's serial number, if the batch has all its steps and so its shape and addresses; else 0.
  [[nodiscard]] std::uint64_t model_of_shape() const noexcept;
  /// The same if all its steps are the model's in every byte.
  [[nodiscard]] std::uint64_t model_of_all() const noexcept { return steps_.empty() ? model_of_shape() : 0; }
  /// The same for one step.
  [[nodiscard]] std::uint64_t model_of(std::size_t index) const noexcept {
    return model_ != nullptr && seen_[index] == &model_->steps_[index] ? model_number_ : 0;
  }

  /// Copies the step's arguments, and keeps the buffers that it declares alive.
  void add(const Step& step, std::span<const Declared> accesses);
  /// Whether the launch, unnamed and not yet prepared, is sure to become the model's next step in every byte.
  [[nodiscard]] bool expects(const Launch& launch, std::span<const Declared> accesses,
                             const std::source_location& where) const;
  /// That step; and adding it.
  [[nodiscard]] const Step& expected() const { return model_->steps_[seen_.size()]; }
  void add_expected(std::span<const Declared> accesses) { see(expected(), accesses); }
  /// Adds only what a planner looks at, and keeps nothing alive.
  void add_for_planning(LaneKind lane, bool barrier, std::span<const Declared> accesses);
  void append(const Batch& other);
  /// Makes a staged copy one among the kernels, with `pinned` in the place of its ordinary memory.
  void pin_copy(std::size_t index, const Region& pinned, bool by_kernel);
  /// For a name that does not live for ever.
  const char* keep_name(const char* name) { return values_.keep(name); }
  void clear() noexcept;

  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] std::size_t size() const noexcept { return model_ != nullptr ? seen_.size() : steps_.size(); }
  [[nodiscard]] std::size_t capacity() const noexcept { return steps_.capacity(); }
  /// At least as many as its steps have.
  [[nodiscard]] std::size_t access_count() const noexcept { return all_accesses().size(); }
  [[nodiscard]] std::size_t loop_count() const noexcept { return loop_count_; }
  [[nodiscard]] bool checks_keys() const noexcept { return checks_keys_; }
  const Step& operator[](std::size_t index) const { return model_ != nullptr ? *seen_[index] : steps_[index]; }
  [[nodiscard]] std::span<const Declared> accesses(const Step& step) const {
    return {all_accesses().data() + step.first_access, step.access_count};
  }
  [[nodiscard]] std::span<const Ref<Allocation>> owners() const noexcept { return owners_; }
  [[nodiscard]] bool holds_orphan() const noexcept;

 private:
  [[nodiscard]] const std::vector<Declared>& all_accesses() const noexcept {
    return model_ != nullptr ? model_->accesses_ : accesses_;
  }
  bool follow_model(const Step& step, std::span<const Declared> accesses);
  void see(const Step& step, std::span<const Declared> accesses) {
    if (step.adds_owner) keep_alive(accesses);
    seen_.push_back(&step);
  }
  [[nodiscard]] bool has_accesses(const Step& step, std::span<const Declared> accesses) const;
  void leave_model();
  void store(const Step& step, const Arguments& arguments, std::span<const Declared> accesses);
  bool keep_alive(std::span<const Declared> accesses);

  std::vector<Step> steps_;
  std::vector<Declared> accesses_;
  std::vector<Ref<Allocation>> owners_;
  ValueStore values_;
  std::size_t loop_count_ = 0;
  bool checks_keys_ = false;
  /// Whether `pin_copy` has made it unlike what was recorded.
  bool rewritten_ = false;

  /// Kept until `clear`, even once the batch has left it: the steps so far use its values.
  Ref<KeptBatch> lender_;
  const Batch* model_ = nullptr;
  std::uint64_t model_number_ = 0;
  /// While there is a model: each step, in the model or in `steps_`.
  std::vector<const Step*> seen_;
};

/// The step's one argument.
template <class T>
const T& argument_of(const Step& step) {
  return *static_cast<const T*>(step.launch.arguments.values[0]);
}

}  // namespace braid::detail
