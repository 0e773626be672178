#include "flow/batch.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "device/region.hpp"
#include "flow/kept_batch.hpp"

namespace braid::detail {
namespace {

bool is_same(const Declared& a, const Declared& b) {
  const Region& x = a.region;
  const Region& y = b.region;
  return x.data == y.data && x.row_bytes == y.row_bytes && x.rows == y.rows && x.pitch == y.pitch &&
         x.owner == y.owner && x.slices == y.slices && x.slice_pitch == y.slice_pitch && a.mode == b.mode &&
         a.role == b.role;
}

bool is_same(const std::source_location& a, const std::source_location& b) {
  return a.line() == b.line() && a.file_name() == b.file_name();
}

/// In all but their accesses and their arguments' values. The model's step is a launch, a copy, a fill or repeatable.
bool is_same(const Step& step, const Step& model) {
  const Launch& a = step.launch;
  const Launch& b = model.launch;
  return step.kind == model.kind && step.lane == model.lane && step.stage == model.stage &&
         step.is_repeatable == model.is_repeatable && step.invoke == model.invoke &&
         step.capturing.key == model.capturing.key && step.by_kernel == model.by_kernel &&
         a.kernel.on_gpu == b.kernel.on_gpu && a.kernel.on_host == b.kernel.on_host && a.shape == b.shape &&
         a.items == b.items && a.arguments.types == b.arguments.types &&
         is_same(step.origin.where, model.origin.where) &&
         (step.origin.name == model.origin.name || std::strcmp(step.origin.name, model.origin.name) == 0);
}

/// Padding can only make equal values look different.
inline bool has_same_values(const Arguments& a, const Arguments& b) {
  for (std::size_t i = 0; i < a.count; ++i) {
    const ValueType& type = a.types[i];
    // With the size a constant, the usual case needs no call.
    const bool differs = type.size == sizeof(void*)
                             ? std::memcmp(a.values[i], b.values[i], sizeof(void*)) != 0
                             : !type.empty && std::memcmp(a.values[i], b.values[i], type.size) != 0;
    if (differs) return false;
  }
  return true;
}

}  // namespace

void Batch::expect(const Ref<KeptBatch>& model) {
  lender_ = model;
  model_ = &model->batch;
  model_number_ = model->number;
}

void Batch::repeat(const Ref<KeptBatch>& model) {
  expect(model);
  seen_.resize(model_->steps_.size());
  std::iota(seen_.begin(), seen_.end(), model_->steps_.data());
}

bool Batch::can_be_model() const {
  if (rewritten_) return false;
  for (std::size_t index = 0; index < size(); ++index) {
    const Step& step = (*this)[index];
    const std::span types{step.launch.arguments.types, step.launch.arguments.count};
    const bool is_plain = step.kind == StepKind::launch || step.kind == StepKind::copy || step.kind == StepKind::fill;
    if (!(is_plain || step.is_repeatable) || step.checks_keys || std::ranges::any_of(types, &ValueType::copy))
      return false;
  }
  return true;
}

Ref<KeptBatch> Batch::as_model() const {
  Ref<KeptBatch> model = make_ref<KeptBatch>();
  model->batch.append(*this);
  model->batch.owners_.clear();
  return model;
}

std::uint64_t Batch::model_of_shape() const noexcept {
  return model_ != nullptr && seen_.size() == model_->steps_.size() ? model_number_ : 0;
}

void Batch::add(const Step& step, std::span<const Declared> accesses) {
  if (model_ != nullptr && follow_model(step, accesses)) return;
  if (model_ != nullptr) leave_model();
  store(step, values_.keep(step.launch.arguments), accesses);
}

inline bool Batch::has_accesses(const Step& step, std::span<const Declared> accesses) const {
  if (accesses.size() != step.access_count) return false;
  const Declared* own = accesses_.data() + step.first_access;
  for (const Declared& access : accesses) {
    if (!is_same(access, *own++)) return false;
  }
  return true;
}

bool Batch::expects(const Launch& launch, std::span<const Declared> accesses, const std::source_location& where) const {
  if (model_ == nullptr || seen_.size() == model_->steps_.size()) return false;
  const Step& step = model_->steps_[seen_.size()];
  const Launch& model = step.launch;
  // A `for_each` has its extents among its arguments, and they decide its shape.
  const bool same_shape =
      launch.unshaped != nullptr ? launch.unshaped->work.spread == Spread::strided : launch.shape == model.shape;
  return step.kind == StepKind::launch && same_shape && launch.kernel.on_gpu == model.kernel.on_gpu &&
         launch.kernel.on_host == model.kernel.on_host && launch.arguments.types == model.arguments.types &&
         step.origin.name == model.kernel.name && is_same(where, step.origin.where) &&
         model_->has_accesses(step, accesses) && has_same_values(launch.arguments, model.arguments);
}

bool Batch::follow_model(const Step& step, std::span<const Declared> accesses) {
  if (seen_.size() == model_->steps_.size()) return false;
  const Step* expected = &model_->steps_[seen_.size()];
  if (!is_same(step, *expected) || !model_->has_accesses(*expected, accesses)) return false;
  if (!has_same_values(step.launch.arguments, expected->launch.arguments)) {
    // So that those already pointed at never move.
    steps_.reserve(model_->steps_.size());
    Step& changed = steps_.emplace_back(*expected);
    changed.launch.arguments = values_.keep(step.launch.arguments);
    expected = &changed;
  }
  see(*expected, accesses);
  return true;
}

void Batch::leave_model() {
  const Batch* model = std::exchange(model_, nullptr);
  // It goes backwards, since a changed step lies no further on in `steps_` than its place.
  std::size_t changed = steps_.size();
  steps_.resize(seen_.size());
  for (std::size_t index = seen_.size(); index-- > 0;)
    steps_[index] = seen_[index] == &model->steps_[index] ? model->steps_[index] : steps_[--changed];
  const std::size_t accesses = steps_.empty() ? 0 : steps_.back().first_access + steps_.back().access_count;
  accesses_.assign(model->accesses_.begin(), model->accesses_.begin() + static_cast<std::ptrdiff_t>(accesses));
  seen_.clear();
}

void Batch::store(const Step& step, const Arguments& arguments, std::span<const Declared> accesses) {
  Step& added = steps_.emplace_back(step);
  added.launch.arguments = arguments;
  added.first_access = accesses_.size();
  added.access_count = accesses.size();
  added.adds_owner = keep_alive(accesses);
  accesses_.insert(accesses_.end(), accesses.begin(), accesses.end());
  if (step.kind == StepKind::loop) ++loop_count_;
  checks_keys_ = checks_keys_ || step.checks_keys;
}

void Batch::add_for_planning(LaneKind lane, bool barrier, std::span<const Declared> accesses) {
  steps_.push_back(
      {.lane = lane, .barrier = barrier, .first_access = accesses_.size(), .access_count = accesses.size()});
  accesses_.insert(accesses_.end(), accesses.begin(), accesses.end());
}

void Batch::append(const Batch& other) {
  for (std::size_t index = 0; index < other.size(); ++index) {
    Step step = other[index];
    if (step.origin.name != step.launch.kernel.name) step.origin.name = keep_name(step.origin.name);
    add(step, other.accesses(step));
  }
}

void Batch::pin_copy(std::size_t index, const Region& pinned, bool by_kernel) {
  // No model has a staged copy, so the steps are this batch's own.
  Step& step = steps_[index];
  rewritten_ = true;
  const bool upload = step.lane == LaneKind::staged_upload;
  accesses_[step.first_access + (upload ? 0 : 1)].region = pinned;
  keep_alive(accesses(step));
  step.kind = StepKind::copy;
  step.launch.arguments = {};
  step.by_kernel = by_kernel;
  step.lane = LaneKind::compute;
  step.stage = Stage::compute;
}

/// Returns whether that took any new owner.
bool Batch::keep_alive(std::span<const Declared> accesses) {
  // Neighbouring steps mostly share buffers, and looking is cheaper than counting atomically.
  constexpr std::size_t recent = 4;
  const std::size_t before = owners_.size();
  for (const Declared& access : accesses) {
    bool kept = access.region.owner == nullptr;
    for (std::size_t back = 1; !kept && back <= std::min(recent, owners_.size()); ++back)
      kept = owners_[owners_.size() - back].get() == access.region.owner;
    if (!kept) owners_.emplace_back(access.region.owner);
  }
  return owners_.size() != before;
}

void Batch::clear() noexcept {
  steps_.clear();
  accesses_.clear();
  values_.clear();
  owners_.clear();
  seen_.clear();
  model_ = nullptr;
  lender_ = {};
  loop_count_ = 0;
  checks_keys_ = rewritten_ = false;
}

bool Batch::holds_orphan() const noexcept {
  return std::ranges::any_of(owners_, [](const Ref<Allocation>& owner) { return owner->is_orphan(); });
}

}  // namespace braid::detail
