#pragma once

#include <braid/device.hpp>
#include <memory>

#include "device/backend.hpp"

namespace braid::detail {

std::unique_ptr<Backend> make_host_backend(const HostOptions& options);

}  // namespace braid::detail
