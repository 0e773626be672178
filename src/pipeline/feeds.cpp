#include "pipeline/feeds.hpp"

#include <algorithm>
#include <braid/error.hpp>
#include <cstring>
#include <utility>

#include "device/blame.hpp"
#include "device/region.hpp"

namespace braid::detail {

Feeds::Feeds(Device device, const PipelineOptions& options, const Arrays& arrays, Layout& layout,
             const std::source_location& where)
    : options_(&options), arrays_(&arrays), layout_(&layout), feeds_(arrays.shapes().size()) {
  for (std::size_t i = 0; i < feeds_.size(); ++i) {
    const ArrayShape& shape = arrays.shapes()[i];
    if (!shape.fed) continue;
    const std::size_t bytes = layout.size == 0 ? shape.element_bytes : layout.slots[i].stride * layout.slots[i].count;
    feeds_[i].slots = Storage{device, Space::pinned, bytes, where};
  }
}

Region Feeds::slot_of(std::size_t chunk, std::size_t array) const {
  const ArrayShape& shape = arrays_->shapes()[array];
  const Layout::Slots& slots = layout_->slots[array];
  const Storage& memory = feeds_[array].slots;
  return linear_region(static_cast<std::byte*>(memory.data()) + (chunk % slots.count * slots.stride),
                       window_of(*layout_, chunk, shape).length() * shape.element_bytes, memory.allocation());
}

bool Feeds::is_source(std::size_t array) const {
  return arrays_->shapes()[array].fed && is_input(arrays_->shapes()[array].mode);
}

bool Feeds::is_cut_short() const { return arrays_->size() == unknown_length && is_requested(options_->end_of_input); }

bool Feeds::is_interrupted() const { return failed_ || is_requested(options_->cancellation); }

void Feeds::read(std::size_t chunk) {
  for (std::size_t i = 0; i < feeds_.size(); ++i) {
    if (!is_source(i)) continue;
    read_window(chunk, i);
    const Feed& feed = feeds_[i];
    if (is_interrupted()) return;
    if (!feed.ended || feed.position >= layout_->size) continue;
    if (layout_->size != unknown_length && !is_cut_short()) refuse_length(i, std::to_string(feed.position));
    end_layout(*layout_, feed.position, chunk);
  }
}

void Feeds::read_window(std::size_t chunk, std::size_t array) {
  const ArrayShape& shape = arrays_->shapes()[array];
  const Window window = window_of(*layout_, chunk, shape);
  const std::size_t end = window.first() + window.length();
  Feed& feed = feeds_[array];
  std::byte* slot = slot_of(chunk, array).data;
  const auto bytes_from = [&](const Window& start, std::size_t to) {
    return (to - start.first()) * shape.element_bytes;
  };
  if (feed.position > window.first()) {
    // The halos overlap the previous chunk's window.
    const std::byte* known =
        slot_of(chunk - 1, array).data + bytes_from(window_of(*layout_, chunk - 1, shape), window.first());
    std::memmove(slot, known, bytes_from(window, feed.position));
  }
  while (!feed.ended && feed.position < end && !is_interrupted()) {
    const std::size_t count = read_some(array, slot + bytes_from(window, feed.position), end - feed.position);
    feed.position += count;
    feed.ended = count == 0;
  }
}

std::size_t Feeds::read_some(std::size_t array, std::byte* to, std::size_t count) {
  if (is_cut_short()) return 0;
  const Arrays::Entry& entry = arrays_->entries()[array];
  const Origin origin = entry.origin(Direction::upload);
  if (entry.channel) {
    const auto give_up = [this] { return is_interrupted() || is_requested(options_->end_of_input); };
    return as_step(origin, [&] { return entry.channel->read(to, count, entry.given->element_bytes, give_up); });
  }
  std::size_t given = count;
  (*entry.given->exchange)(to, given);
  as_step(origin, [&] {
    if (given <= count) return;
    throw UsageError{"the source returned " + std::to_string(static_cast<std::ptrdiff_t>(given)) +
                     ", but had room for " + std::to_string(count) + " elements"};
  });
  return given;
}

void Feeds::check_ends() {
  for (std::size_t i = 0; i < feeds_.size() && !is_cut_short(); ++i) {
    if (!is_source(i)) continue;
    const Feed& feed = feeds_[i];
    if (feed.position > layout_->size ||
        (!feed.ended && read_some(i, static_cast<std::byte*>(feed.slots.data()), 1) != 0))
      refuse_length(i, "more than " + std::to_string(layout_->size));
    const Arrays::Entry& entry = arrays_->entries()[i];
    if (entry.channel) as_step(entry.origin(Direction::upload), [&] { entry.channel->check_whole(); });
  }
}

void Feeds::refuse_length(std::size_t array, const std::string& length) const {
  UsageError error{"array " + std::to_string(array + 1) + " has " + length + " elements, but another has " +
                   std::to_string(layout_->size) + "; a pipeline's arrays have one length"};
  const Origin origin = arrays_->entries()[array].origin(Direction::upload);
  error.blame_step(origin.name, origin.where);
  throw error;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

void Feeds::deliver(const Ticket& ticket, std::size_t written) {
  // Worked out here, as the layout is this thread's.
  std::vector<Parcel> parcels;
  for (; chunks_sent_ < written; ++chunks_sent_) {
    for (std::size_t i = 0; i < feeds_.size(); ++i) {
      if (arrays_->shapes()[i].fed && !is_source(i)) parcels.push_back({i, slot_of(chunks_sent_, i)});
    }
  }
  ticket.on_done([this, parcels = std::move(parcels)](const std::exception_ptr& failure) {
    if (failure) failed_ = true;
    std::exception_ptr error = failure_of([&] {
      for (const Parcel& parcel : parcels) {
        if (!is_empty(parcel.elements) && !is_interrupted()) write(parcel);
      }
    });
    const std::scoped_lock lock{mutex_};
    if (error) {
      failed_ = true;
      sink_error_ = std::move(error);
    }
    ++deliveries_;
    delivered_.notify_all();
  });
}

void Feeds::write(const Parcel& parcel) const {
  const Arrays::Entry& entry = arrays_->entries()[parcel.array];
  if (entry.channel) {
    return as_step(entry.origin(Direction::download), [&] {
      entry.channel->write(parcel.elements.data, parcel.elements.row_bytes, [this] { return is_interrupted(); });
    });
  }
  std::size_t count = parcel.elements.row_bytes / entry.given->element_bytes;
  (*entry.given->exchange)(parcel.elements.data, count);
}

void Feeds::await_delivery() {
  Lock lock{mutex_};
  ++deliveries_awaited_;
  delivered_.wait(lock, [this] { return deliveries_ >= deliveries_awaited_; });
  if (sink_error_) std::rethrow_exception(std::exchange(sink_error_, nullptr));
}

}  // namespace braid::detail
