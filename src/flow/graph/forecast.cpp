#include "flow/graph/forecast.hpp"

#include <utility>

namespace braid::detail {
namespace {

/// Making a model costs about as much as recording a batch.
constexpr unsigned repeats_before_model = 8;

}  // namespace

void Habit::note_places(std::uint64_t places) noexcept {
  if (std::exchange(places_, places) != places) repeats_ = 0;
}

void Forecast::learn(const Ref<Habit>& habit, const Batch& batch) {
  // A batch that was offered another's model says nothing against its own.
  const bool is_unlike_model = batch.model_of_shape() == 0 && (!habit->model_ || habit->model_.get() == next_.get());
  habit->repeats_ = is_unlike_model ? habit->repeats_ + 1 : 0;
  if (habit->repeats_ > repeats_before_model) {
    habit->repeats_ = 0;
    if (batch.can_be_model()) habit->model_ = batch.as_model();
  }
  // A steady loop changes none of these, and so counts no references.
  const auto update = [](auto& kept, const auto& value) {
    if (kept.get() != value.get()) kept = value;
  };
  if (latest_) update(latest_->successor_, habit->model_);
  update(latest_, habit);
  if (habit->successor_ || habit->model_) update(next_, habit->successor_ ? habit->successor_ : habit->model_);
}

}  // namespace braid::detail
