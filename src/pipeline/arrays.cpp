#include "pipeline/arrays.hpp"

#include <braid/error.hpp>
#include <string>

#include "device/blame.hpp"
#include "device/checks.hpp"
#include "device/region.hpp"

namespace braid::detail {

Origin Arrays::Entry::origin(Direction direction) const {
  return {direction == Direction::upload ? "upload" : "download", given->where};
}

Arrays::Arrays(DeviceState& device, std::span<const PipelineArray> given) {
  entries_.reserve(given.size());
  shapes_.reserve(given.size());
  for (const PipelineArray& array : given) {
    Entry& entry = entries_.emplace_back();
    entry.given = &array;
    as_step(entry.origin(is_input(array.mode) ? Direction::upload : Direction::download), [&] { add(device, array); });
  }
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const PipelineArray& array = given[i];
    if (!is_output(array.mode)) continue;
    as_step(entries_[i].origin(Direction::download), [&] {
      if (sized_by_ == 0) throw UsageError{"an output file takes its length from the other arrays, and there are none"};
      if (array.path != nullptr)
        entries_[i].output = std::make_unique<OutputFile>(*array.path, size_ * array.element_bytes);
      check_outputs_apart(i);
    });
  }
}

void Arrays::add(DeviceState& device, const PipelineArray& array) {
  const std::string name = "array " + std::to_string(entries_.size());
  if (!is_input(array.mode) && array.halo != Halo{})
    throw UsageError{name + " is only written, so it can have no halo"};
  ArrayShape& shape = shapes_.emplace_back(ArrayShape{array.element_bytes, array.mode, array.halo, 0, true});

  std::size_t size = 0;
  if (array.path != nullptr) {
    if (!is_input(array.mode)) return;
    InputFile input = open_input(*array.path, array.element_bytes);
    entries_.back().input = std::move(input.file);
    size = input.elements;
  } else if (!is_empty(array.memory)) {
    if (!is_contiguous(array.memory))
      throw UsageError{name + " is a rectangle with gaps; pass its whole rows as a span"};
    const MemoryKind kind = kind_of(device, array.memory);
    if (kind == MemoryKind::device)
      throw UsageError{name + " is on the device already; use it in the body's steps instead"};
    shape.address = reinterpret_cast<std::uintptr_t>(array.memory.data);
    shape.staged = kind == MemoryKind::ordinary;
    size = size_bytes(array.memory) / array.element_bytes;
  }

  if (sized_by_ == 0) {
    sized_by_ = entries_.size();
    size_ = size;
  } else if (size != size_) {
    throw UsageError{name + " has " + std::to_string(size) + " elements, but array " + std::to_string(sized_by_) +
                     " has " + std::to_string(size_) + "; a pipeline's arrays have one length"};
  }
}

void Arrays::check_outputs_apart(std::size_t later) const {
  const Entry& b = entries_[later];
  for (std::size_t earlier = 0; earlier < later; ++earlier) {
    const Entry& a = entries_[earlier];
    const bool same_file = a.output && b.output && a.output->target() == b.output->target();
    if (same_file || (is_output(a.given->mode) && overlap(a.given->memory, b.given->memory))) {
      throw UsageError{"arrays " + std::to_string(earlier + 1) + " and " + std::to_string(later + 1) +
                       " write to the same place"};
    }
  }
}

void Arrays::commit() {
  for (const auto phase : {&OutputFile::finish, &OutputFile::commit}) {
    for (const Entry& entry : entries_) {
      if (entry.output) as_step(entry.origin(Direction::download), [&] { (*entry.output.*phase)(); });
    }
  }
}

}  // namespace braid::detail
