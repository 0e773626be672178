#include <algorithm>
#include <chrono>
#include <deque>

#include "base/background_task.hpp"
#include "base/core.hpp"
#include "flow/api/internal.hpp"
#include "pipeline/issue_offload.hpp"
#include "pipeline/transfers.hpp"

namespace braid::detail {
namespace {

static_assert(max_fed_streams <= policy::max_address_sets, "each slot must be able to get a graph of its own");

class FeedRun {
 public:
  explicit FeedRun(PipelineRun& run)
      : run_(run),
        layout_(run.layout()),
        feeds_(run.device(), run.options(), run.arrays(), run.layout(), run.where()),
        transfers_(run, &feeds_),
        flow_(start()) {}
  FeedRun(const FeedRun&) = delete;
  FeedRun& operator=(const FeedRun&) = delete;
  ~FeedRun() { feeds_.stop_waiting(); }

  /// Each chunk is a batch. Four in one graph match hand-tuned graphs on small chunks, but a body's plain CUDA calls
  /// would overtake earlier chunks; and event nodes between graphs cost the host more than their overlap gains.
  void run() {
    for (std::size_t chunk = 0; make_ready(chunk); ++chunk) {
      transfers_.before_body(flow_, chunk);
      run_.call_body(flow_, chunk);
      transfers_.after_body(flow_, chunk);
      submit();
    }
    if (transfers_.record_last_downloads(flow_)) submit();
    while (!submitted_.empty()) finish_oldest();
    flow_.wait();
    feeds_.check_ends();
  }

 private:
  using Clock = std::chrono::steady_clock;

  Flow start() {
    // A stream for each slot: events between the stages would add to every chunk's latency.
    FlowSettings settings = run_.begin(static_cast<int>(std::clamp<std::size_t>(layout_.depth, 1, max_fed_streams)), 0);
    // Chunks are short enough to gain by graphs. They overlap only if each slot gets its own.
    if (run_.is_timed() || layout_.depth > max_fed_streams) settings.graphs_for_batches = false;
    may_offload_ = settings.policy.has(Shortcut::feed_issuer) && layout_.lag == 0 && overlaps_steps(settings.mode);
    return make_flow(Core::state(run_.device()), settings);
  }

  /// Waits for the chunk's slot and its sources. Returns whether there is such a chunk.
  bool make_ready(std::size_t chunk) {
    if (chunk >= layout_.chunks) return false;
    if (submitted_.size() == layout_.depth) finish_oldest();
    while (run_.options().progress && feeds_.has_delivered()) finish_oldest();
    run_.check_cancellation();
    const Clock::time_point start = Clock::now();
    feeds_.read(chunk);
    offload_.note_read(Clock::now() - start);
    issuing_.join();
    // One of these throws the cause.
    while (feeds_.is_interrupted() && !submitted_.empty()) finish_oldest();
    run_.check_cancellation();
    return chunk < layout_.chunks;
  }

  void submit() {
    Ticket& ticket = submitted_.emplace_back(SubmittedChunk{{}, transfers_.written()}).ticket;
    const auto issue = [this, &ticket, delivery = feeds_.delivery(transfers_.written())] {
      ticket = flow_.submit();
      ticket.on_done(delivery);
    };
    if (may_offload_ && offload_.pays()) return issuing_.start(Core::state(run_.device()).thread_pool(), issue);
    const Clock::time_point start = Clock::now();
    issue();
    offload_.note_issue(Clock::now() - start);
  }

  void finish_oldest() {
    if (submitted_.size() == 1) issuing_.join();
    feeds_.await_delivery();
    submitted_.front().ticket.wait();
    run_.check_cancellation();
    run_.note_progress(submitted_.front().written);
    submitted_.pop_front();
  }

  PipelineRun& run_;
  const Layout& layout_;
  Feeds feeds_;
  Transfers transfers_;
  bool may_offload_ = false;
  /// After what its steps use, so that it is destroyed, and waits, first.
  Flow flow_;
  std::deque<SubmittedChunk> submitted_;
  IssueOffload offload_;
  /// Until it is joined, it has the flow and the last ticket.
  BackgroundTask issuing_;
};

}  // namespace

void run_feed(PipelineRun& run) {
  run.as_own_call([&] { return FeedRun{run}; }).run();
}

}  // namespace braid::detail
