#include "transfer/route.hpp"

#include "device/addressing.hpp"
#include "memory/region.hpp"
#include "transfer/policy.hpp"

namespace braid::detail {
namespace {

/// A kernel starts some 5 µs sooner than a copy engine, but is slow over PCIe with narrow words or short rows.
bool suits_a_kernel(const Region& on_device) {
  return size_bytes(on_device) <= policy::max_short_bytes ||
         (is_one_row(on_device) && (begin_of(on_device) | size_bytes(on_device)) % sizeof(std::uint32_t) == 0);
}

std::size_t max_bytes_by_kernel(const RouteOptions& options) {
  if (!options.shortcuts.has(Shortcut::copy_kernels)) return 0;
  if (options.has_priority) return policy::max_bytes_by_kernel_with_priority;
  return options.has_copy_streams ? 0 : policy::max_bytes_by_kernel_in_line;
}

}  // namespace

Route route_copy(const CopyFacts& copy, const RouteOptions& options) {
  const bool from_device = is_on_device(copy.memory.source);
  const bool to_device = is_on_device(copy.memory.destination);
  if (!from_device && !to_device) return {Mover::cpu};

  const std::size_t bytes = size_bytes(copy.region);
  const bool is_pitched = !is_one_row(copy.region);
  // Kernels must not write constant memory.
  const bool may_use_kernel = !copy.memory.has_symbol && options.shortcuts.has(Shortcut::copy_kernels);
  const auto kernel_if = [&](bool gains) { return gains && may_use_kernel ? Mover::kernel : Mover::driver; };

  Route route;
  CopyTraits& traits = route.traits;
  if (from_device != to_device) traits.crossing = to_device ? Crossing::upload : Crossing::download;
  traits.is_prestaged = copy.is_prestaged;

  const bool is_short_and_ready = copy.is_prestaged && bytes <= policy::max_bytes_among_kernels &&
                                  options.shortcuts.has(Shortcut::copies_among_kernels);
  // A copy that is alone is quickest in one stream, with the driver staging any pageable memory.
  if (traits.crossing == Crossing::none || is_short_and_ready || (copy.is_alone && !copy.is_file)) {
    route.mover = kernel_if(is_short_and_ready && suits_a_kernel(copy.region));
    traits.mover_in_graph = kernel_if(route.mover == Mover::kernel || is_pitched);
    return route;
  }

  if (copy.memory.source == MemoryKind::pageable || copy.memory.destination == MemoryKind::pageable) {
    route.mover = Mover::staging;
    traits.gains_by_overlap = bytes > policy::max_short_bytes;
    return route;
  }

  route.has_copy_stream = bytes > max_bytes_by_kernel(options);
  route.mover = kernel_if(!route.has_copy_stream);
  const bool by_kernel = route.mover == Mover::kernel;
  traits.gains_by_overlap = bytes > (by_kernel ? policy::max_bytes_by_kernel_in_line : policy::max_short_bytes);
  traits.mover_in_graph = kernel_if(by_kernel || !traits.gains_by_overlap);
  traits.is_unpatchable = is_pitched && !by_kernel;
  return route;
}

std::size_t max_prestaged_bytes(Prestaging when, Shortcuts shortcuts) {
  if (when == Prestaging::at_call) return shortcuts.has(Shortcut::pinned_sources) ? policy::max_taken_bytes : 0;
  const Shortcut shortcut = when == Prestaging::at_read   ? Shortcut::pinned_reads
                            : when == Prestaging::at_wait ? Shortcut::staging_in_wait
                                                          : Shortcut::prompt_downloads;
  return shortcuts.has(shortcut) ? policy::max_bytes_among_kernels : 0;
}

}  // namespace braid::detail
