#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "flow/batch.hpp"

namespace braid::detail {

/// Steps that run more than once: a fixed batch, a loop's body, or the model of a batch that repeats.
class KeptBatch final : public Counted {
 public:
  Batch batch;
  /// The executor of the flow that recorded it.
  Ref<Counted> owner;
  /// For a fixed batch: whether `batch.can_be_model()`.
  bool is_model = false;
  /// Unlike its address, never used again.
  const std::uint64_t number = ++made;
  /// For a fixed batch: lets its graphs notice that it has gone, without keeping its buffers.
  std::shared_ptr<const void> life;

 private:
  static inline std::atomic<std::uint64_t> made = 0;
};

/// Names a fixed batch; with the number 0, none.
struct FixedId {
  std::uint64_t number = 0;
  std::weak_ptr<const void> life = {};

  [[nodiscard]] bool has_gone() const noexcept { return number != 0 && life.expired(); }
};

struct Loop {
  Ref<KeptBatch> body;
  const int* stop = nullptr;
  std::uint64_t max_iterations = 0;
};

}  // namespace braid::detail
