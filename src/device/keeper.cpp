// What has finished is destroyed after the lock is dropped: a host function's captures may call braid.
#include "device/keeper.hpp"

#include <algorithm>
#include <braid/error.hpp>
#include <utility>

#include "device/blame.hpp"
#include "device/device_state.hpp"
#include "device/drain.hpp"
#include "device/graph_backend.hpp"

namespace braid::detail {
namespace {

constexpr std::size_t operations_between_polls = 32;
/// An event adds 2.7 µs to a launch of 4, which longer operations hide. What is held may outlast its work, so there
/// is little of it.
constexpr std::size_t most_held_buffers = 64;
constexpr std::size_t most_held_bytes = std::size_t{4} << 20U;

/// Work that faulted has ended too; the fault is reported by whoever waits for it. Any other failure
/// says nothing about the work.
bool has_ended(Backend& backend, NativeEvent event) noexcept {
  try {
    return backend.query(event);
  } catch (const FaultError&) {
    return true;
  } catch (...) {
    return false;
  }
}

/// A buffer that is freed in a stream's order keeps that stream alive, so two streams could hold each other.
bool may_be_held(const Belongings& belongings) {
  return belongings.functions.empty() && belongings.allocations.size() <= most_held_buffers &&
         std::ranges::none_of(belongings.allocations,
                              [](const Ref<Allocation>& each) { return each->stream() != nullptr; });
}

}  // namespace

void Keeper::keep_for(NativeStream stream, Belongings belongings) {
  if (belongings.empty()) return;
  Ref<Snapshot> until;
  try {
    until = make_ref<Snapshot>(*device_, stream);
  } catch (...) {
    // Without an event, only the stream can tell when they are free.
    drain(device_->backend(), stream);
    throw;
  }
  std::vector<Belongings> finished;
  const std::scoped_lock lock{mutex_};
  InUse& in_use = streams_[stream];
  in_use.kept.push_back({std::move(until), std::move(belongings)});
  if (in_use.kept.size() % operations_between_polls == 0) take_finished(in_use, 0, finished);
}

void Keeper::hold_for(NativeStream stream, Belongings belongings) {
  if (may_be_held(belongings)) {
    const std::scoped_lock lock{mutex_};
    const Moment use = ++uses_;
    std::vector<Held>& held = streams_[stream].held;
    for (const Ref<Allocation>& allocation : belongings.allocations) {
      const auto found = std::ranges::find(held, allocation.get(), [](Held& each) { return each.allocation.get(); });
      if (found == held.end()) {
        held.push_back({allocation, use});
      } else {
        found->last_use = use;
      }
    }
    std::size_t bytes = 0;
    for (const Held& each : held) bytes += each.allocation->bytes();
    if (held.size() <= most_held_buffers && bytes <= most_held_bytes &&
        std::ranges::none_of(held, [](const Held& each) { return each.allocation->is_orphan(); }))
      return;
    belongings = take_held(held, use);
  }
  keep_for(stream, std::move(belongings));
}

void Keeper::close(NativeStream stream) noexcept {
  Belongings belongings;
  {
    const std::scoped_lock lock{mutex_};
    const auto found = streams_.find(stream);
    if (found == streams_.end()) return;
    belongings = take_held(found->second.held, uses_);
    if (found->second.kept.empty()) streams_.erase(found);
  }
  if (belongings.empty()) return;
  bool can_record = false;
  failure_of([&] { can_record = !device_->graphs().capture_of(stream); });
  if (can_record) {
    failure_of([&] { keep_for(stream, std::move(belongings)); });
    return;
  }
  // An event would go into the capture. With no stream, they last until the whole device has been waited for.
  const std::scoped_lock lock{mutex_};
  const Moment use = ++uses_;
  for (Ref<Allocation>& each : belongings.allocations) streams_[nullptr].held.push_back({std::move(each), use});
}

void Keeper::keep_for_capture(std::uint64_t capture, const Belongings& belongings) {
  const std::scoped_lock lock{mutex_};
  captured_[capture].add(belongings);
}

Belongings Keeper::take_captured(std::uint64_t capture) {
  const std::scoped_lock lock{mutex_};
  auto entry = captured_.extract(capture);
  return entry ? std::move(entry.mapped()) : Belongings{};
}

Belongings Keeper::take_held(std::vector<Held>& held, Moment up_to) {
  const auto over = std::ranges::partition(held, [&](const Held& each) { return each.last_use > up_to; });
  Belongings taken;
  for (Held& each : over) taken.allocations.push_back(std::move(each.allocation));
  held.erase(over.begin(), over.end());
  return taken;
}

void Keeper::take_finished(InUse& in_use, Moment ended, std::vector<Belongings>& finished) noexcept {
  for (auto& kept = in_use.kept; !kept.empty() && has_ended(device_->backend(), kept.front().until->event());
       kept.pop_front())
    finished.push_back(std::move(kept.front().belongings));
  if (Belongings over = take_held(in_use.held, ended); !over.empty()) finished.push_back(std::move(over));
}

void Keeper::release(std::optional<NativeStream> stream, Moment ended) noexcept {
  std::vector<Belongings> finished;
  const std::scoped_lock lock{mutex_};
  auto [entry, end] = stream ? streams_.equal_range(*stream) : std::pair{streams_.begin(), streams_.end()};
  while (entry != end) {
    InUse& in_use = entry->second;
    take_finished(in_use, ended, finished);
    entry = in_use.kept.empty() && in_use.held.empty() ? streams_.erase(entry) : std::next(entry);
  }
}

void Keeper::release_after(std::optional<NativeStream> stream, const std::function<void()>& wait) {
  const Moment before = uses_;
  try {
    wait();
  } catch (const FaultError&) {
    release(stream, before);
    throw;
  }
  release(stream, before);
}

}  // namespace braid::detail
