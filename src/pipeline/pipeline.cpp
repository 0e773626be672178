#include <braid/error.hpp>
#include <braid/pipeline.hpp>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <optional>

#include "device/blame.hpp"
#include "device/core.hpp"
#include "device/drain.hpp"
#include "device/region.hpp"
#include "device/toolkit.hpp"
#include "flow/flow_state.hpp"
#include "hardware/limits.hpp"
#include "pipeline/arrays.hpp"
#include "pipeline/errand.hpp"
#include "pipeline/feeds.hpp"
#include "pipeline/hand_over.hpp"
#include "pipeline/layout.hpp"
#include "pipeline/slot_values.hpp"

namespace braid {
namespace detail {
namespace {

/// Kernels of neighbouring chunks overlap, so that one's last wave does not idle the GPU.
constexpr int compute_streams = 4;
/// CUDA has this many hardware queues by default.
constexpr std::size_t most_fed_streams = 8;

using Clock = std::chrono::steady_clock;

}  // namespace

/// One call of `Pipeline::run`. Chunks are plain steps of one flow, whose byte ranges order the
/// reuse of slots and keep a download from overwriting input that is still to be read.
class PipelineRun {
 public:
  PipelineRun(Device device, const PipelineOptions& options, const Arrays& arrays, const std::source_location& where)
      : device_(&Core::state(device)),
        options_(&options),
        arrays_(&arrays),
        where_(where),
        layout_(plan_layout(arrays.size(), arrays.shapes(), options, device.profile())),
        budget_(std::make_shared<Budget>(layout_.one_way_bytes, options.priority)),
        slots_(arrays.entries().size()),
        memory_(device, Space::device, layout_.device_bytes, where),
        feeds_(layout_.fed ? std::make_unique<Feeds>(device, options, arrays, layout_, where) : nullptr),
        clock_((is_small(layout_) || layout_.fed) && !options.always_time ? nullptr
                                                                          : std::make_unique<StageClock>(*device_)),
        settings_(flow_settings()),
        flow_(start()) {
    if (options.max_threads != 0) budget_->max_threads = options.max_threads;
    if (options.max_pinned_bytes != 0) budget_->max_slots = options.max_pinned_bytes / slot_bytes;
  }

  PipelineRun(const PipelineRun&) = delete;
  PipelineRun& operator=(const PipelineRun&) = delete;
  ~PipelineRun() {
    if (feeds_) feeds_->stop_waiting();
  }

  PipelineReport run(const PipelineBody& body) {
    for (std::size_t chunk = 0; make_ready(chunk); ++chunk) {
      if (!has_head_start()) move_chunk(chunk, Direction::upload);
      call_body(chunk, body);
      if (chunk >= layout_.lag) move_chunk(written_++, Direction::download);
      submit();
    }
    while (written_ < layout_.chunks) move_chunk(written_++, Direction::download);
    if (layout_.lag > 0) submit();
    while (!tickets_.empty()) finish_oldest();
    flow_.wait();
    if (feeds_) feeds_->check_ends();
    tell_progress(layout_.chunks);
    check_cancellation();
    return report();
  }

  SlotValues& slot_values() noexcept { return slot_values_; }

  [[nodiscard]] Halo halo_at(std::size_t chunk, const void* data) const {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (slots_[i].data == data) return window_of(layout_, chunk, arrays_->shapes()[i]).halo;
    }
    throw UsageError{"Chunk::halo: that is not one of the spans that the body was given"};
  }

 private:
  struct Submitted {
    Ticket ticket;
    /// The chunks that are complete once it is.
    std::size_t written;
  };

  [[nodiscard]] FlowSettings flow_settings() const {
    FlowOptions options{options_->mode, options_->seed,    is_small(layout_) ? 1 : compute_streams, 1,
                        false,          options_->priority};
    if (layout_.fed) {
      // A stream for each slot: events between the stages would add to every chunk's latency.
      options.streams = static_cast<int>(std::clamp<std::size_t>(layout_.depth, 1, most_fed_streams));
      options.copy_streams = 0;
    }
    FlowSettings settings = resolve_settings(options, std::getenv("BRAID_MODE"));
    settings.clock = clock_.get();
    // Launches of one graph never overlap, and chunks must. A feed's chunks are short enough to gain
    // by graphs, and few enough for each slot to get its own.
    if (!layout_.fed || clock_ || layout_.depth > most_fed_streams) settings.graphs_for_batches = false;
    settings.batches_take_slots = true;
    return settings;
  }

  /// The chunk's elements of one array in device memory, halo included.
  [[nodiscard]] Region slot_of(std::size_t chunk, std::size_t array, const Window& window) const {
    const Layout::Slots& slots = layout_.slots[array];
    return linear_region(static_cast<std::byte*>(memory_.data()) + slots.offset + (chunk % slots.count * slots.stride),
                         window.length() * arrays_->shapes()[array].element_bytes, memory_.allocation());
  }

  /// Calls `move(array, host, slot)` for each array that goes that way. A file's `host` is just an offset.
  template <class Move>
  void for_each_move(std::size_t chunk, Direction direction, const Move& move) const {
    const bool upload = direction == Direction::upload;
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      const ArrayShape& shape = arrays_->shapes()[i];
      const Arrays::Entry& entry = arrays_->entries()[i];
      if (!(upload ? is_input(shape.mode) : is_output(shape.mode))) continue;

      const Window window = window_of(layout_, chunk, shape);
      const std::size_t skipped = upload ? 0 : window.halo.before * shape.element_bytes;
      const std::size_t bytes = (upload ? window.length() : window.size) * shape.element_bytes;
      const std::size_t offset = (window.first() * shape.element_bytes) + skipped;
      if (bytes == 0) continue;
      HostSide host;
      if (shape.fed) {
        host.memory = feeds_->slot_of(chunk, i);
      } else if (entry.given->path != nullptr) {
        host = {{}, upload ? entry.input.get() : &entry.output->file(), offset};
      } else {
        host.memory = linear_region(entry.given->memory.data + offset, bytes);
      }
      move(i, host, linear_region(slot_of(chunk, i, window).data + skipped, bytes, memory_.allocation()));
    }
  }

  void move_chunk(std::size_t chunk, Direction direction) {
    const bool upload = direction == Direction::upload;
    const bool small = is_small(layout_);
    Recorder& recorder = Core::state(flow_)->recorder();
    for_each_move(chunk, direction, [&](std::size_t array, const HostSide& host, const Region& slot) {
      const Origin origin = arrays_->entries()[array].origin(direction);
      if (host.file != nullptr || (arrays_->shapes()[array].staged && !small)) {
        return recorder.copy_staged({direction, host, slot, budget_}, origin);
      }
      // A small run is quickest in one stream, with the driver staging any ordinary memory.
      const LaneKind copy_lane = upload ? LaneKind::upload : LaneKind::download;
      recorder.copy_in_stream(upload ? host.memory : slot, upload ? slot : host.memory,
                              small ? LaneKind::compute : copy_lane, upload ? Stage::upload : Stage::download, origin);
    });
  }

  /// A small run's uploads start before its flow is made, which hides the making.
  [[nodiscard]] bool has_head_start() const {
    return is_small(layout_) && layout_.chunks == 1 && !clock_ && overlaps_steps(settings_.mode) &&
           std::ranges::none_of(arrays_->entries(), [](const Arrays::Entry& entry) { return entry.input != nullptr; });
  }

  Flow start() {
    Backend& backend = device_->backend();
    // The caller waits in any case, and this way files and host memory are covered too.
    if (!backend.graphs().bars_legacy_stream()) backend.synchronize(legacy_stream());
    if (!has_head_start()) return Core::wrap<Flow>(make_ref<FlowState>(*device_, settings_));

    NativeStream stream = device_->take_stream(settings_.priority);
    try {
      for_each_move(0, Direction::upload, [&](std::size_t array, const HostSide& host, const Region& slot) {
        const Origin origin = arrays_->entries()[array].origin(Direction::upload);
        const ProfilerRange range{origin.name};
        as_step(origin, [&] { backend.copy(stream, host.memory, slot); });
      });
      Ref<FlowState> flow = make_ref<FlowState>(*device_, settings_);
      flow->executor().continue_in(stream);
      return Core::wrap<Flow>(std::move(flow));
    } catch (...) {
      drain(backend, stream);
      device_->give_back(stream, settings_.priority);
      throw;
    }
  }

  void call_body(std::size_t index, const PipelineBody& body) {
    for (std::size_t i = 0; i < slots_.size(); ++i)
      slots_[i] = slot_of(index, i, window_of(layout_, index, arrays_->shapes()[i]));
    const Window window = window_of(layout_, index, {});
    Chunk chunk;
    chunk.run_ = this;
    chunk.flow_ = &flow_;
    chunk.index_ = index;
    chunk.offset_ = window.offset;
    chunk.size_ = window.size;
    chunk.total_ = layout_.size;
    chunk.capacity_ = layout_.chunk_size;
    chunk.slot_ = index % layout_.depth;
    body.invoke(body.callable, chunk, slots_.data());
  }

  /// Waits for the chunk's slot and its sources. Returns whether there is such a chunk.
  bool make_ready(std::size_t chunk) {
    if (chunk >= layout_.chunks) return false;
    if (tickets_.size() == layout_.depth) finish_oldest();
    while (feeds_ && options_->progress && feeds_->has_delivered()) finish_oldest();
    check_cancellation();
    if (!feeds_) return true;
    const Clock::time_point start = Clock::now();
    feeds_->read(chunk);
    hand_over_.note_read(Clock::now() - start);
    issuing_.join();
    // One of these throws the cause.
    while (feeds_->is_interrupted() && !tickets_.empty()) finish_oldest();
    check_cancellation();
    return chunk < layout_.chunks;
  }

  void submit() {
    if (layout_.chunks == 1 && !feeds_) return;
    if (!feeds_) return tickets_.push_back({flow_.submit(), written_});
    Ticket& ticket = tickets_.emplace_back(Submitted{{}, written_}).ticket;
    const auto issue = [this, &ticket, delivery = feeds_->delivery(written_)] {
      ticket = flow_.submit();
      ticket.on_done(delivery);
    };
    if (layout_.lag == 0 && overlaps_steps(settings_.mode) && hand_over_.pays())
      return issuing_.start(device_->helpers(), issue);
    const Clock::time_point start = Clock::now();
    issue();
    hand_over_.note_issue(Clock::now() - start);
  }

  void finish_oldest() {
    if (tickets_.size() == 1) issuing_.join();
    if (feeds_) feeds_->await_delivery();
    tickets_.front().ticket.wait();
    if (feeds_) check_cancellation();
    if (clock_) clock_->collect();
    tell_progress(tickets_.front().written);
    tickets_.pop_front();
  }

  void tell_progress(std::size_t chunks) {
    const std::size_t done = std::min(chunks * layout_.chunk_size, layout_.size);
    if (options_->progress && std::exchange(told_, done) != done) options_->progress({done, layout_.size});
  }

  void check_cancellation() const {
    if (is_requested(options_->cancellation)) {
      as_call("Pipeline::run", where_, [] { throw Cancelled{"cancelled"}; });
    }
  }

  PipelineReport report() {
    PipelineReport report{layout_.size, layout_.chunks, layout_.chunk_size, layout_.depth, layout_.device_bytes};
    if (!clock_) return report;
    report.timed = true;
    report.upload_us = clock_->busy_us(Stage::upload);
    report.compute_us = clock_->busy_us(Stage::compute);
    report.download_us = clock_->busy_us(Stage::download);
    report.limit_us = hardware::overlapped_time(device_->backend().profile(), report.upload_us, report.compute_us,
                                                report.download_us);
    if (report.limit_us > 0)
      report.speedup_limit = (report.upload_us + report.compute_us + report.download_us) / report.limit_us;
    return report;
  }

  DeviceState* device_;
  const PipelineOptions* options_;
  const Arrays* arrays_;
  std::source_location where_;
  Layout layout_;
  std::shared_ptr<Budget> budget_;
  /// The present chunk's, for each array.
  std::vector<Region> slots_;
  std::size_t written_ = 0;
  std::optional<std::size_t> told_;
  Storage memory_;
  SlotValues slot_values_;
  std::unique_ptr<Feeds> feeds_;
  std::unique_ptr<StageClock> clock_;
  FlowSettings settings_;
  /// After what its steps use, so that it is destroyed, and waits, first.
  Flow flow_;
  std::deque<Submitted> tickets_;
  HandOver hand_over_;
  /// Until it is joined, it has the flow and the last ticket.
  Errand issuing_;
};

}  // namespace detail

Halo Chunk::halo_at(const void* data) const { return run_->halo_at(index_, data); }

detail::Ref<detail::Counted>& Chunk::slot_value(const void* type, const std::source_location& where) const {
  return run_->slot_values().at(slot_, type, where);
}

PipelineReport Pipeline::run_untyped(const detail::PipelineArray* arrays, std::size_t count,
                                     detail::PipelineBody body) const {
  const auto start = detail::Clock::now();
  const std::source_location& where = arrays[0].where;
  detail::Arrays opened{detail::Core::state(device_), {arrays, count}, options_};
  PipelineReport report = detail::as_call("Pipeline::run", where, [&] {
                            return detail::PipelineRun{device_, options_, opened, where};
                          }).run(body);
  opened.commit();
  report.total_us = std::chrono::duration<double, std::micro>{detail::Clock::now() - start}.count();
  return report;
}

}  // namespace braid
