#include "flow/dependencies.hpp"

#include <map>
#include <optional>
#include <queue>
#include <utility>

#include "flow/access_map.hpp"

namespace braid::detail {
namespace {

Hazard hazard_between(const Use& earlier, AccessMode later) {
  if (!earlier.writes) return Hazard::write_after_read;
  return later == AccessMode::write ? Hazard::write_after_write : Hazard::read_after_write;
}

}  // namespace

std::vector<Dependency> infer_dependencies(const Batch& batch, std::uint32_t begin, std::uint32_t end) {
  std::vector<Dependency> dependencies;
  AccessMap history{AccessMap::Detail::every_use};
  std::optional<std::uint32_t> barrier;
  for (std::uint32_t index = begin; index < std::min<std::size_t>(end, batch.size()); ++index) {
    const Step& step = batch[index];
    const auto accesses = batch.accesses(step);
    if (barrier) dependencies.push_back({*barrier, index, Hazard::barrier});
    for (std::size_t i = 0; i < accesses.size(); ++i) {
      std::map<std::pair<std::uint32_t, Hazard>, std::size_t> found;
      history.for_each_conflict(accesses[i].region, is_write(accesses[i]), [&](const Use& use, std::size_t bytes) {
        found[{use.step, hazard_between(use, accesses[i].mode)}] += bytes;
      });
      for (const auto& [cause, bytes] : found) dependencies.push_back({cause.first, index, cause.second, i, bytes});
    }
    for (const Declared& access : accesses) history.add(access.region, {0, index, 0, is_write(access)});
    if (step.barrier) barrier = index;
  }
  return dependencies;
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
