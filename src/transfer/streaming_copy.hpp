#pragma once

#include <cstddef>
#include <vector>

namespace braid::detail {

using CopyFunction = void (*)(std::byte* to, const std::byte* from, std::size_t bytes);

/// The copies that this CPU can run, the best first and `memcpy` last. All but the last use
/// streaming stores, which spare the memory bus a read of the destination and leave the cache alone.
std::vector<CopyFunction> streaming_copies();

/// The best of them.
void streaming_copy(std::byte* to, const std::byte* from, std::size_t bytes);

}  // namespace braid::detail
