#include "tool/run/kernels.hpp"

#include <algorithm>

#include "tool/run/settings.hpp"

namespace braid::shim {
namespace {

/// Its function is 0 if the driver does not take the handle for a `CUfunction`.
Kernel describe_function(const Driver& driver, cu::Handle function) {
  Kernel kernel{function, {}};
  for (const cu::FunctionKey key : {cu::FunctionKey::needs_cluster, cu::FunctionKey::cluster_width}) {
    int value = 0;
    if (driver.function_attribute(&value, key, function) != cu::success) return {};
    if (value != 0) kernel.has_clusters = true;
  }
  for (Kernel::Parameter next{};;) {
    const cu::Result result = driver.parameter_info(function, kernel.parameters.size(), &next.offset, &next.bytes);
    // That error is the only sign that the parameters have ended.
    if (result != cu::success) return result == cu::invalid_value ? kernel : Kernel{};
    kernel.parameters.push_back(next);
    kernel.argument_bytes = std::max(kernel.argument_bytes, next.offset + next.bytes);
  }
}

/// A launch may name a `CUkernel`. cuda.h does not say what the calls for a `CUfunction` make of one, and the only
/// error that it lists for `cuFuncGetParamInfo` would read as a kernel with no parameters.
Kernel describe(const Driver& driver, cu::Handle handle) {
  Kernel kernel = describe_function(driver, handle);
  cu::Handle function = 0;
  if (!kernel.parameters.empty() || driver.function_of_kernel(&function, handle) != cu::success) return kernel;
  return describe_function(driver, function);
}

/// A grid must be a multiple of its clusters, and a cooperative one must fit the GPU.
bool takes_any_grid(const Kernel& kernel, const Shape& shape) {
  return !kernel.has_clusters &&
         std::none_of(shape.attributes.begin(), shape.attributes.begin() + shape.attribute_count, [](const auto& each) {
           return each.key == cu::LaunchKey::cluster || each.key == cu::LaunchKey::preferred_cluster ||
                  (each.key == cu::LaunchKey::cooperative && each.value[0] != 0);
         });
}

bool is_in_range(const cu::Dimensions& grid) {
  return std::ranges::equal(grid, cu::max_grid, [](unsigned size, unsigned max) { return size >= 1 && size <= max; });
}

}  // namespace

bool Kernels::covers(const Kernel& kernel, const Precedent& precedent, const Shape& shape) const {
  const Shape& known = precedent.shape;
  if (known.block != shape.block || known.shared_bytes < shape.shared_bytes ||
      known.packed_bytes != shape.packed_bytes || known.attribute_count != shape.attribute_count ||
      (shape.attribute_count != 0 && known.attributes != shape.attributes))
    return false;
  const bool is_current = limits_.holds(precedent.limits);
  if (!takes_any_grid(kernel, shape)) return is_current && known.grid == shape.grid;
  return (is_current || shape.shared_bytes == 0) && is_in_range(shape.grid);
}

const Kernel* Kernels::accepted(const Work& launch) const {
  const auto found = kernels_.find(launch.function);
  if (found == kernels_.end()) return nullptr;
  const Kernel& kernel = found->second.kernel;
  if (launch.packed == nullptr && !kernel.parameters.empty() &&
      (launch.parameters == nullptr ||
       std::count(launch.parameters, launch.parameters + kernel.parameters.size(), nullptr) != 0))
    return nullptr;
  const auto covers_it = [&](const Precedent& each) { return covers(kernel, each, launch.shape); };
  return std::ranges::any_of(found->second.precedents, covers_it) ? &kernel : nullptr;
}

void Kernels::learn(const Driver& driver, const Work& launch) {
  if (accepted(launch) != nullptr) return;
  auto found = kernels_.find(launch.function);
  if (found == kernels_.end())
    found = kernels_.emplace(launch.function, Known{describe(driver, launch.function)}).first;
  auto& [kernel, precedents] = found->second;
  if (kernel.function == 0) return;
  if (precedents.size() == policy::max_shapes_of_a_kernel) precedents.pop_back();
  precedents.insert(precedents.begin(), {launch.shape, limits_.stamp({launch.function})});
}

}  // namespace braid::shim
