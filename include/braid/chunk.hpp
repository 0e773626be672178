#pragma once

#include <braid/flow.hpp>
#include <cstddef>

namespace braid {

namespace detail {
class PipelineRun;
}

/// Elements that a chunk sees beyond its own, for stencils.
struct Halo {
  std::size_t before = 0;
  std::size_t after = 0;

  friend bool operator==(const Halo&, const Halo&) = default;
};

/// One piece of a pipeline's arrays, valid during the body's call.
class Chunk {
 public:
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;
  ~Chunk() = default;

  /// Takes the steps that work on this chunk. All chunks share it, so steps on memory of the
  /// caller's, such as a running total, are ordered from chunk to chunk.
  [[nodiscard]] Flow& flow() const noexcept { return *flow_; }

  /// The position of the chunk's first own element in the whole arrays, and how many it has.
  [[nodiscard]] std::size_t offset() const noexcept { return offset_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  /// The length of the whole arrays.
  [[nodiscard]] std::size_t total() const noexcept { return total_; }
  [[nodiscard]] std::size_t index() const noexcept { return index_; }
  [[nodiscard]] bool is_last() const noexcept { return offset_ + size_ == total_; }

  /// The halo within one of the body's spans, clipped at the array's ends: the chunk's first own
  /// element is `span[halo.before]`. Throws `UsageError` for any other span.
  template <class T>
  [[nodiscard]] Halo halo(Span<T> span) const {
    return halo_at(span.data());
  }

 private:
  friend detail::PipelineRun;
  Chunk() = default;
  [[nodiscard]] Halo halo_at(const void* data) const;

  const detail::PipelineRun* run_ = nullptr;
  Flow* flow_ = nullptr;
  std::size_t index_ = 0;
  std::size_t offset_ = 0;
  std::size_t size_ = 0;
  std::size_t total_ = 0;
};

}  // namespace braid
