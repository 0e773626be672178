#pragma once

#include <atomic>
#include <braid/buffer.hpp>
#include <braid/ticket.hpp>
#include <exception>
#include <vector>

#include "device/wakeup.hpp"
#include "pipeline/arrays.hpp"

namespace braid::detail {

/// A run's sources and sinks. Each has pinned slots like those on the device, which it fills or reads itself.
/// It must outlive the flow whose tickets it is given.
class Feeds {
 public:
  /// It changes `layout`'s size and chunks once it finds where an input of unknown length ends.
  Feeds(Device device, const PipelineOptions& options, const Arrays& arrays, Layout& layout,
        const std::source_location& where);

  /// The array's window of that chunk, in pinned memory.
  [[nodiscard]] Region slot_of(std::size_t chunk, std::size_t array) const;

  /// Fills the sources' slots, which must be free. Chunks come in order. It gives up early once
  /// `is_interrupted()`.
  void read(std::size_t chunk);
  /// After the run: throws if a source has more, or ended inside an element.
  void check_ends();

  /// Gives the sinks the chunks up to `written` as soon as the ticket is done.
  void deliver(const Ticket& ticket, std::size_t written);
  /// Waits for the oldest delivery not yet waited for, and throws what a sink threw.
  void await_delivery();

  /// Whether the run is cancelled, or a sink or a step has failed.
  [[nodiscard]] bool is_interrupted() const;

 private:
  struct Feed {
    Storage slots;
    /// For a source: the elements read so far, and whether that is all.
    std::size_t position = 0;
    bool ended = false;
  };
  struct Parcel {
    std::size_t array;
    Region elements;
  };

  [[nodiscard]] bool is_source(std::size_t array) const;
  [[nodiscard]] bool is_cut_short() const;
  void read_window(std::size_t chunk, std::size_t array);
  std::size_t read_some(std::size_t array, std::byte* to, std::size_t count);
  [[noreturn]] void refuse_length(std::size_t array, const std::string& length) const;
  void write(const Parcel& parcel) const;

  const PipelineOptions* options_;
  const Arrays* arrays_;
  Layout* layout_;
  std::vector<Feed> feeds_;
  std::size_t chunks_sent_ = 0;
  std::size_t deliveries_awaited_ = 0;

  std::atomic<bool> failed_ = false;
  SpinningMutex mutex_;
  Condition delivered_;
  std::size_t deliveries_ = 0;
  std::exception_ptr sink_error_;
};

}  // namespace braid::detail
