#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/value_store.hpp"
#include "flow/step.hpp"

namespace braid::detail {

/// Steps in order, each with its accesses and arguments, at fixed addresses in storage that `clear` leaves for reuse.
class StepList {
 public:
  /// Adds a copy.
  Step& add(const Step& step) {
    Step& kept = keep(step);
    steps_.push_back(&kept);
    return kept;
  }
  /// Adds the step itself, which must outlive its use here.
  void borrow(const Step& step) { steps_.push_back(&step); }
  void borrow_all(const StepList& other) { steps_.insert(steps_.end(), other.steps_.begin(), other.steps_.end()); }
  /// The same, but with a copy of other arguments.
  void borrow(const Step& step, const Arguments& arguments) {
    Step& variant = *values_.keep(std::span{&step, 1});
    variant.op.launch.arguments = values_.keep(arguments);
    steps_.push_back(&variant);
  }
  void replace(std::size_t index, const Step& step) { steps_[index] = &keep(step); }
  /// For a name that does not live for ever.
  const char* keep_name(const char* name) { return values_.keep(name); }

  void clear() noexcept {
    steps_.clear();
    values_.clear();
  }

  [[nodiscard]] bool empty() const noexcept { return steps_.empty(); }
  [[nodiscard]] std::size_t size() const noexcept { return steps_.size(); }
  const Step& operator[](std::size_t index) const { return *steps_[index]; }

 private:
  Step& keep(const Step& step) {
    Step& kept = *values_.keep(std::span{&step, 1});
    kept.op.accesses = values_.keep(accesses_of(step));
    if (step.op.launch.arguments.count != 0) kept.op.launch.arguments = values_.keep(step.op.launch.arguments);
    return kept;
  }

  std::vector<const Step*> steps_;
  ValueStore values_;
};

}  // namespace braid::detail
