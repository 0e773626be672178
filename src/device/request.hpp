#pragma once

#include <braid/detail/operations.hpp>

#include "device/belongings.hpp"
#include "device/device_state.hpp"
#include "device/graph_backend.hpp"

namespace braid::detail {

struct CheckedRequest {
  /// Of kind `empty` if there is nothing to do. A kernel's arguments are still the request's.
  NodeSpec spec;
  Belongings belongings;
};

/// Throws `UsageError` unless the request can run. `owner` is the class that was called, such as `Stream`.
CheckedRequest check_request(DeviceState& device, const Request& request, const char* owner);

/// Names the request in an error.
void blame_request(Error& error, const Request& request, const char* owner);

}  // namespace braid::detail
