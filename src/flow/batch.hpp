#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "device/allocation.hpp"
#include "flow/likeness.hpp"
#include "flow/step_list.hpp"

namespace braid::detail {

class KeptBatch;

/// Names a fixed batch; with the number 0, none.
struct FixedId {
  std::uint64_t number = 0;
  std::weak_ptr<const void> life = {};

  [[nodiscard]] bool has_gone() const noexcept { return number != 0 && life.expired(); }
};

/// Steps in program order, and the buffers that they keep alive. It does not change once it is submitted.
class Batch {
 public:
  /// Copies the step, and keeps the buffers that it declares alive.
  void add(const Step& step);
  void append(const Batch& other);
  /// Only for work for the CPUs, which no model has.
  void replace(std::size_t index, const Step& step);
  /// For a name that does not live for ever.
  const char* keep_name(const char* name) { return steps_.keep_name(name); }
  /// Leaves the storage for reuse.
  void clear() noexcept;

  /// Only for an empty batch, which may then borrow the model's steps while it repeats them.
  void expect(const Ref<KeptBatch>& model);
  /// The model's next step, or null.
  [[nodiscard]] const Step* expected() const noexcept { return likeness_.next(steps_); }
  /// Adds that step: as it is, or with other values.
  void add_expected(const Step& step) {
    steps_.borrow(step);
    note_expected(step, true);
  }
  void add_expected(const Step& step, const Arguments& arguments) {
    steps_.borrow(step, arguments);
    note_expected(step, false);
  }
  /// Takes all the steps of a model that keeps their buffers alive itself.
  void repeat(const Ref<KeptBatch>& model);

  /// See `Likeness`.
  [[nodiscard]] std::uint64_t model_of_topology() const noexcept { return likeness_.of_topology(steps_); }
  [[nodiscard]] std::uint64_t model_of_all() const noexcept { return likeness_.of_all(steps_); }
  [[nodiscard]] std::uint64_t model_of(std::size_t index) const noexcept { return likeness_.of_step(steps_, index); }

  [[nodiscard]] const StepList& steps() const noexcept { return steps_; }
  [[nodiscard]] bool empty() const noexcept { return steps_.empty(); }
  [[nodiscard]] std::size_t size() const noexcept { return steps_.size(); }
  const Step& operator[](std::size_t index) const { return steps_[index]; }

  [[nodiscard]] std::size_t loop_count() const noexcept { return loop_count_; }
  [[nodiscard]] bool has_own_host_work() const noexcept { return has_own_host_work_; }
  [[nodiscard]] bool writes_pinned() const noexcept { return writes_pinned_; }
  [[nodiscard]] bool checks_keys() const noexcept { return checks_keys_; }

  [[nodiscard]] std::span<const Ref<Allocation>> owners() const noexcept { return owners_; }
  [[nodiscard]] bool holds_orphan() const noexcept;
  void drop_owners() noexcept { owners_.clear(); }

  /// The fixed batch that it replays, if any.
  FixedId fixed;

 private:
  void note_expected(const Step& step, bool has_same_values) {
    if (step.adds_owner) keep_alive(step);
    writes_pinned_ |= step.writes_pinned;
    likeness_.note_alike(1, has_same_values);
  }
  /// Returns whether that took any new owner.
  bool keep_alive(const Step& step);

  StepList steps_;
  Likeness likeness_;
  std::vector<Ref<Allocation>> owners_;
  std::size_t loop_count_ = 0;
  bool checks_keys_ = false;
  bool has_own_host_work_ = false;
  bool writes_pinned_ = false;
};

/// A batch on its way from the recorder to the executor, which leaves an empty one in its place.
struct OpenBatch {
  std::unique_ptr<Batch>& batch;
  /// Whether the caller may submit more, or call CUDA, before the batch has ended.
  bool more_follow = true;
  /// What the caller is about to wait for, if that is known.
  const Declared* awaited = nullptr;
};

}  // namespace braid::detail
