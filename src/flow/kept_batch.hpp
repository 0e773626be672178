#pragma once

#include <cstdint>

#include "flow/batch.hpp"

namespace braid::detail {

/// Steps that run more than once: a recording, or a loop's body.
class KeptBatch final : public Counted {
 public:
  Batch batch;
  /// The executor of the flow that recorded it.
  Ref<Counted> owner;
};

struct Loop {
  Ref<KeptBatch> body;
  const int* stop = nullptr;
  std::uint64_t max_iterations = 0;
};

}  // namespace braid::detail
