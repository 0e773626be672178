#pragma once

#include <cstdint>

namespace braid::detail {

/// Whether the address is in one of this thread's live frames, as a local variable of a caller is.
bool is_in_callers_frame(std::uintptr_t address) noexcept;

/// Whether it is in one that is deeper than `frame`. A variable that a sanitizer has moved is in none.
bool is_on_stack_below(const void* address, const void* frame) noexcept;

/// The first word of a caller's local variable, whatever its type: a pointer's value, or a container's data.
std::uintptr_t first_word_at(std::uintptr_t address) noexcept;

}  // namespace braid::detail
