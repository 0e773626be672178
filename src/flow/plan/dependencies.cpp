#include "flow/plan/dependencies.hpp"

#include <algorithm>
#include <optional>
#include <queue>
#include <utility>

#include "flow/policy.hpp"
#include "memory/access_map.hpp"

namespace braid::detail {
namespace {

Hazard hazard_between(const Use& earlier, AccessMode later) {
  if (!earlier.writes) return Hazard::write_after_read;
  return later == AccessMode::write ? Hazard::write_after_write : Hazard::read_after_write;
}

/// Leaves one for each earlier step and hazard, in order, of those from `first` on.
void join_alike(std::vector<Dependency>& dependencies, std::size_t first) {
  const auto cause = [](const Dependency& dependency) { return std::pair{dependency.from, dependency.hazard}; };
  std::ranges::sort(std::span{dependencies}.subspan(first), {}, cause);
  std::size_t kept = first;
  for (const Dependency& dependency : std::span{dependencies}.subspan(first)) {
    if (kept > first && cause(dependencies[kept - 1]) == cause(dependency)) {
      dependencies[kept - 1].bytes += dependency.bytes;
    } else {
      dependencies[kept++] = dependency;
    }
  }
  dependencies.resize(kept);
}

/// Goes through the steps, and appends what each depends on.
class Inference {
 public:
  Inference(const Batch& batch, std::uint32_t begin, AccessMap::Detail detail)
      : batch_(&batch), history_(detail), in_order_(begin) {}

  /// `find(history, access, add)` calls `add(use, bytes)` for each use to depend on.
  template <class Find>
  void find_for(std::uint32_t index, const Find& find) {
    if (barrier_) dependencies.push_back({*barrier_, index, Hazard::barrier});
    if ((*batch_)[index].in_order) {
      for (; in_order_ < index; ++in_order_) dependencies.push_back({in_order_, index, Hazard::program_order});
    } else if ((*batch_)[in_order_].in_order) {
      dependencies.push_back({in_order_, index, Hazard::program_order});
    }
    const auto accesses = accesses_of((*batch_)[index]);
    for (std::size_t i = 0; i < accesses.size(); ++i) {
      const std::size_t first = dependencies.size();
      find(history_, accesses[i], [&](const Use& use, std::size_t bytes) {
        dependencies.push_back({use.step, index, hazard_between(use, accesses[i].mode), i, bytes});
      });
      join_alike(dependencies, first);
    }
  }

  void note(std::uint32_t index, std::uint16_t lane) {
    const Step& step = (*batch_)[index];
    for (const Declared& access : accesses_of(step))
      history_.add(access.region, {index + std::uint64_t{1}, index, lane, is_write(access)});
    if (step.barrier) barrier_ = index;
  }

  std::vector<Dependency> dependencies;

 private:
  const Batch* batch_;
  AccessMap history_;
  std::optional<std::uint32_t> barrier_;
  /// The latest step that keeps its place in program order, or else the first.
  std::uint32_t in_order_;
};

/// On each byte's last write and the reads since. With `may_give_up`, nothing if that is too many.
std::optional<std::vector<Dependency>> on_every_use(const Batch& batch, std::uint32_t begin, std::uint32_t end,
                                                    bool may_give_up) {
  std::size_t allowed = policy::conflicts_in_any_batch;
  for (std::uint32_t index = begin; index < end; ++index)
    allowed += policy::conflicts_an_access * batch[index].op.access_count;
  std::size_t found = 0;
  Inference inference{batch, begin, AccessMap::Detail::every_use};
  for (std::uint32_t index = begin; index < end; ++index) {
    inference.find_for(index, [&](const AccessMap& history, const Declared& access, const auto& add) {
      if (may_give_up && found > allowed) return;
      history.for_each_conflict(access.region, is_write(access), [&](const Use& use, std::size_t bytes) {
        ++found;
        add(use, bytes);
      });
    });
    if (may_give_up && found > allowed) return std::nullopt;
    inference.note(index, 0);
  }
  return std::move(inference.dependencies);
}

/// On the latest conflicting step of each lane. `lane_of(step, its dependencies)` is asked once for each, in order.
template <class LaneOf>
std::vector<Dependency> on_last_in_lane(const Batch& batch, std::uint32_t begin, std::uint32_t end,
                                        const LaneOf& lane_of) {
  Inference inference{batch, begin, AccessMap::Detail::last_in_lane};
  std::vector<Use> latest;
  std::vector<std::uint16_t> met;
  for (std::uint32_t index = begin; index < end; ++index) {
    const std::size_t first = inference.dependencies.size();
    inference.find_for(index, [&](const AccessMap& history, const Declared& access, const auto& add) {
      history.for_each_conflict(access.region, is_write(access), [&](const Use& use, std::size_t /*bytes*/) {
        if (latest[use.lane].position == 0) met.push_back(use.lane);
        if (latest[use.lane].position < use.position) latest[use.lane] = use;
      });
      for (const std::uint16_t lane : met) add(std::exchange(latest[lane], {}), 0);
      met.clear();
    });
    const std::uint16_t lane = lane_of(index, std::span{inference.dependencies}.subspan(first));
    latest.resize(std::max<std::size_t>(latest.size(), lane + 1U));
    inference.note(index, lane);
  }
  return std::move(inference.dependencies);
}

}  // namespace

std::vector<Dependency> infer_dependencies(const Batch& batch, std::uint32_t begin, std::uint32_t end) {
  end = std::min(end, static_cast<std::uint32_t>(batch.size()));
  const bool has_lanes_for_all = end - begin <= UINT16_MAX;
  if (auto all = on_every_use(batch, begin, end, has_lanes_for_all)) return std::move(*all);

  // Chains of dependent steps serve as lanes, so that a path leads on from each step to those that stand for it.
  std::vector<std::uint16_t> chains(end - begin);
  std::vector<std::uint32_t> tails;
  return on_last_in_lane(batch, begin, end, [&](std::uint32_t step, std::span<const Dependency> dependencies) {
    std::optional<std::uint32_t> continued;
    for (const Dependency& each : dependencies) {
      if (each.hazard != Hazard::barrier && tails[chains[each.from - begin]] == each.from)
        continued = std::max(continued.value_or(0), each.from);
    }
    const std::uint16_t chain = continued ? chains[*continued - begin] : static_cast<std::uint16_t>(tails.size());
    if (!continued) tails.emplace_back();
    tails[chain] = step;
    return chains[step - begin] = chain;
  });
}

LaneDependencies infer_lane_dependencies(const Batch& batch, std::span<const std::uint16_t> lanes) {
  const auto end = static_cast<std::uint32_t>(batch.size());
  if (auto all = on_every_use(batch, 0, end, true)) return {std::move(*all)};
  const auto lane_of = [&](std::uint32_t step, std::span<const Dependency> /*dependencies*/) { return lanes[step]; };
  return {on_last_in_lane(batch, 0, end, lane_of), true};
}

std::vector<std::uint32_t> shuffled_order(const Batch& batch, std::mt19937_64& random) {
  std::vector<std::vector<std::uint32_t>> followers(batch.size());
  std::vector<std::size_t> blockers(batch.size());
  std::vector<std::uint32_t> order;
  for (std::uint32_t begin = 0; begin < batch.size(); begin += steps_shuffled_together) {
    const std::uint32_t end = std::min(begin + steps_shuffled_together, static_cast<std::uint32_t>(batch.size()));
    for (const Dependency& dependency : infer_dependencies(batch, begin, end)) {
      followers[dependency.from].push_back(dependency.to);
      ++blockers[dependency.to];
    }

    // A step keeps the rank that it draws, so it can be put off past a whole chain of others.
    // Drawing anew at every turn would almost never do that.
    std::priority_queue<std::pair<std::uint64_t, std::uint32_t>> ready;
    for (std::uint32_t index = begin; index < end; ++index) {
      if (blockers[index] == 0) ready.emplace(random(), index);
    }
    while (!ready.empty()) {
      order.push_back(ready.top().second);
      ready.pop();
      for (const std::uint32_t follower : std::exchange(followers[order.back()], {})) {
        if (--blockers[follower] == 0) ready.emplace(random(), follower);
      }
    }
  }
  return order;
}

}  // namespace braid::detail
