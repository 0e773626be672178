#include "flow/graph/rivals.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "flow/policy.hpp"
#include "hardware/limits.hpp"

namespace braid::detail {
namespace {

/// For each step, the most that follow one another up to it, itself included.
std::vector<std::size_t> depths_in(const Part& part) {
  std::vector<std::size_t> depths(part.steps.size(), 1);
  for (std::size_t node = 0; node < depths.size(); ++node) {
    for (const std::uint32_t earlier : part.after[node]) depths[node] = std::max(depths[node], depths[earlier] + 1);
  }
  return depths;
}

/// Lays steps, in program order, into so many chains, and adds the dependencies that this takes.
class Branches {
 public:
  Branches(const Batch& batch, std::size_t max_branches)
      : batch_(&batch), max_branches_(max_branches), before_(predecessors_of(batch)), steps_(before_.size()) {
    for (std::uint32_t step = 0; step < before_.size(); ++step) {
      for (const std::uint32_t earlier : before_[step]) steps_[earlier].followers.push_back(step);
    }
  }

  void add(std::uint32_t step) {
    const auto continued = std::ranges::find_first_of(tails_, before_[step]);
    const std::uint32_t tail = continued != tails_.end() ? *continued : step;
    tails_.push_back(step);
    steps_[step].head = step;
    find_end(step);
    if (tail != step) return join({tail, step});
    if (tails_.size() <= max_branches_) return;
    const Link link = best_link();
    before_[link.second].push_back(link.first);
    find_end(link.second);
    join(link);
  }

  [[nodiscard]] const Predecessors& before() const { return before_; }

 private:
  /// From the last step of a branch to a later step that is a branch by itself.
  using Link = std::pair<std::uint32_t, std::uint32_t>;

  struct Laid {
    std::vector<std::uint32_t> followers;
    /// The first step of its branch.
    std::uint32_t head = UINT32_MAX;
    /// A guess, in launches.
    double end = 0;
  };

  /// An edge between branches costs a launch more than one within a branch. So a step goes behind its own predecessor
  /// if it can, then with a step that has the same followers, and then in the branch that will end soonest.
  [[nodiscard]] std::tuple<bool, std::ptrdiff_t, double> cost(const Link& link) const {
    const Laid& tail = steps_[link.first];
    const auto is_in_branch = [&](std::uint32_t each) { return steps_[each].head == tail.head; };
    const auto follows_tail = [&](std::uint32_t each) { return std::ranges::binary_search(tail.followers, each); };
    return {std::ranges::none_of(before_[link.second], is_in_branch),
            -std::ranges::count_if(steps_[link.second].followers, follows_tail), tail.end};
  }

  [[nodiscard]] Link best_link() const {
    std::vector<Link> links;
    for (const std::uint32_t alone : tails_) {
      for (const std::uint32_t tail : tails_) {
        if (tail < alone && steps_[alone].head == alone) links.emplace_back(tail, alone);
      }
    }
    return std::ranges::min(links, {}, [this](const Link& link) { return cost(link); });
  }

  void join(const Link& link) {
    steps_[link.second].head = steps_[link.first].head;
    std::erase(tails_, link.first);
  }

  void find_end(std::uint32_t step) {
    double start = 0;
    for (const std::uint32_t earlier : before_[step]) start = std::max(start, steps_[earlier].end);
    const Shape& shape = (*batch_)[step].op.launch.shape;
    const auto threads = static_cast<double>(hardware::volume(shape.grid) * hardware::volume(shape.block));
    steps_[step].end = start + 1 + (threads / policy::threads_that_double_a_step);
  }

  const Batch* batch_;
  std::size_t max_branches_;
  Predecessors before_;
  std::vector<Laid> steps_;
  /// The last step of each branch.
  std::vector<std::uint32_t> tails_;
};

}  // namespace

std::size_t longest_path(const Part& part) { return std::ranges::max(depths_in(part)); }

std::optional<Part> with_critical_path(const Part& plain) {
  const std::vector<std::size_t> depths = depths_in(plain);
  const std::size_t longest = std::ranges::max(depths);
  Part ranked = plain;
  ranked.urgent.assign(depths.size(), false);
  for (std::size_t node = depths.size(); node-- > 0;) {
    if (depths[node] == longest) ranked.urgent[node] = true;
    if (!ranked.urgent[node]) continue;
    for (const std::uint32_t earlier : plain.after[node]) {
      if (depths[earlier] + 1 == depths[node]) ranked.urgent[earlier] = true;
    }
  }
  if (std::count(ranked.urgent.begin(), ranked.urgent.end(), false) == 0) return std::nullopt;
  return ranked;
}

std::optional<Part> narrowed(const Batch& batch, const Part& wide, std::size_t max_branches) {
  Branches branches{batch, max_branches};
  for (const std::uint32_t step : wide.steps) branches.add(step);
  Part narrow{true, wide.steps, {}, wide.urgent};
  connect(narrow, branches.before());
  if (narrow.after == wide.after) return std::nullopt;
  return narrow;
}

}  // namespace braid::detail
