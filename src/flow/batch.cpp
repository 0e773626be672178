#include "flow/batch.hpp"

#include <algorithm>

#include "flow/kept_batch.hpp"
#include "flow/policy.hpp"

namespace braid::detail {

void Batch::add(const Step& step) {
  steps_.add(step).adds_owner = keep_alive(step);
  if (step.op.kind == OpKind::loop) ++loop_count_;
  checks_keys_ = checks_keys_ || step.checks_keys;
  has_own_host_work_ = has_own_host_work_ || is_own_host_work(step);
  writes_pinned_ |= step.writes_pinned;
}

void Batch::append(const Batch& other) {
  for (std::size_t index = 0; index < other.size(); ++index) {
    Step step = other[index];
    Origin& origin = step.op.origin;
    if (origin.name != step.op.launch.kernel.name) origin.name = keep_name(origin.name);
    add(step);
  }
}

void Batch::replace(std::size_t index, const Step& step) {
  keep_alive(step);
  steps_.replace(index, step);
}

void Batch::expect(const Ref<KeptBatch>& model) {
  if (likeness_.number() != model->number) likeness_ = {Ref<Counted>{model.get()}, model->batch.steps(), model->number};
}

void Batch::repeat(const Ref<KeptBatch>& model) {
  expect(model);
  steps_.borrow_all(model->batch.steps());
  likeness_.note_alike(size(), true);
  writes_pinned_ = model->batch.writes_pinned_;
}

bool Batch::keep_alive(const Step& step) {
  const std::size_t before = owners_.size();
  for (const Declared& access : accesses_of(step)) {
    bool kept = access.region.owner == nullptr;
    for (std::size_t back = 1; !kept && back <= std::min(policy::recent_owners, owners_.size()); ++back)
      kept = owners_[owners_.size() - back].get() == access.region.owner;
    if (!kept) owners_.emplace_back(access.region.owner);
  }
  return owners_.size() != before;
}

void Batch::clear() noexcept {
  steps_.clear();
  owners_.clear();
  likeness_ = {};
  fixed = {};
  loop_count_ = 0;
  checks_keys_ = has_own_host_work_ = writes_pinned_ = false;
}

bool Batch::holds_orphan() const noexcept {
  return std::ranges::any_of(owners_, [](const Ref<Allocation>& owner) { return owner->is_orphan(); });
}

}  // namespace braid::detail
