// Which operations a device's user has not yet seen end. It follows from the calls alone, so a missing
// wait shows however quickly the work happens to finish.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <variant>

#include "device/host_function.hpp"

namespace braid::test {

/// Every call is thread-safe. Streams are taken to be non-blocking.
class PendingWork {
 public:
  /// Operations, by their numbers.
  using Work = std::set<std::size_t>;
  using Handle = std::variant<NativeStream, NativeEvent>;

  void add(NativeStream stream, const char* call, detail::HostFunction* function = nullptr) {
    const std::scoped_lock lock{mutex_};
    pending_[++count_] = {call, detail::Ref<detail::HostFunction>{function}};
    before_[stream].insert(count_);
  }
  void record(NativeStream stream, NativeEvent event) {
    const std::scoped_lock lock{mutex_};
    before_[event] = still_pending(stream);
  }
  void wait(NativeStream stream, NativeEvent event) {
    const std::scoped_lock lock{mutex_};
    before_[stream].merge(Work{still_pending(event)});
  }

  /// What has ended once a wait for this stream or event, begun now, returns.
  [[nodiscard]] Work before(Handle handle) {
    const std::scoped_lock lock{mutex_};
    return still_pending(handle);
  }
  [[nodiscard]] Work all() {
    const std::scoped_lock lock{mutex_};
    Work work;
    for (const auto& [number, operation] : pending_) work.insert(number);
    return work;
  }
  void seen_to_end(const Work& work) {
    const std::scoped_lock lock{mutex_};
    for (const std::size_t number : work) {
      const auto ended = pending_.extract(number);
      if (ended && ended.mapped().function && ended.mapped().function->unique()) ++dropped_functions_;
    }
  }

  /// The calls whose work may still be running.
  [[nodiscard]] std::string describe() {
    const std::scoped_lock lock{mutex_};
    std::string calls;
    for (const auto& [number, operation] : pending_) calls.append(operation.call).append("; ");
    return calls;
  }
  /// Host functions that their owner let go of while they might still run.
  [[nodiscard]] std::size_t dropped_functions() {
    const std::scoped_lock lock{mutex_};
    return dropped_functions_;
  }

 private:
  struct Operation {
    const char* call = "";
    detail::Ref<detail::HostFunction> function;
  };

  const Work& still_pending(Handle handle) {
    Work& work = before_[handle];
    std::erase_if(work, [this](std::size_t number) { return !pending_.contains(number); });
    return work;
  }

  std::mutex mutex_;
  std::size_t count_ = 0;
  std::map<std::size_t, Operation> pending_;
  std::map<Handle, Work> before_;
  std::size_t dropped_functions_ = 0;
};

}  // namespace braid::test
