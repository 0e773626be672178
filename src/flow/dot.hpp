#pragma once

#include <string>

#include "flow/batch.hpp"
#include "flow/planner.hpp"

namespace braid::detail {

/// Plans `batch` after what `planner` has seen, and draws the result in Graphviz's DOT.
std::string plan_as_dot(const Batch& batch, Planner planner);

}  // namespace braid::detail
