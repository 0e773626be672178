#pragma once

#include <memory>
#include <random>

#include "flow/queue_share.hpp"
#include "flow/run/dispatcher.hpp"

namespace braid::detail {

/// Takes a batch from the recorder, has it cut into graphs and planned, and passes it to the dispatcher.
class Submitter {
 public:
  /// All of these outlive it.
  Submitter(RunState& state, Planner& planner, GraphChooser& chooser, GraphCounts& counts, Dispatcher& dispatcher);

  /// Leaves an empty batch in its place. There must be room for it. A new receipt does not yet know its executor.
  const Ref<Receipt>& accept(const OpenBatch& open);

  /// Shuffled mode may hold batches back, to shuffle them together; any wait must first release them.
  [[nodiscard]] const Submission* held() const noexcept { return held_.get(); }
  void release_held(bool more_follow = true, const Declared* awaited = nullptr) {
    if (held_) start(std::move(held_), more_follow, awaited);
  }

  /// Makes every step follow the work in a pooled stream, which it takes over. Only a new flow may.
  void continue_in(NativeStream stream);

 private:
  void follow_thread_stream();
  void start(InFlight::Ptr submission, bool more_follow, const Declared* awaited);
  void choose_graphs(Submission& submission);
  void plan(Submission& submission, bool more_follow);

  RunState& state_;
  Planner& planner_;
  GraphChooser& chooser_;
  GraphCounts& counts_;
  Dispatcher& dispatcher_;
  QueueShare queues_{&state_.device, state_.settings};
  std::uint64_t thread_stream_followed_at_ = 0;
  InFlight::Ptr held_;
  std::unique_ptr<std::mt19937_64> random_;
};

}  // namespace braid::detail
