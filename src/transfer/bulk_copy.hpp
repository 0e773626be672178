// Copies for runs that are not in the cache, where `memcpy` keeps too few reads under way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace braid::detail {

/// Streaming stores spare the memory bus a read of the destination, and leave the cache alone.
enum class Stores : std::uint8_t { cached, streaming };

using CopyFunction = void (*)(std::byte* to, const std::byte* from, std::size_t bytes);

/// The copies that this CPU can run, the best first and `memcpy` last.
std::vector<CopyFunction> bulk_copies(Stores stores);

/// The best of them.
void bulk_copy(std::byte* to, const std::byte* from, std::size_t bytes, Stores stores);

}  // namespace braid::detail
