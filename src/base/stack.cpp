#include "base/stack.hpp"

#include <pthread.h>

#include <cstddef>
#include <functional>

// In a program that is built with AddressSanitizer, whether or not braid is.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::weak]] void* __asan_get_current_fake_stack();
[[gnu::weak]] void* __asan_addr_is_in_fake_stack(void* fake_stack, void* address, void** begin, void** end);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace braid::detail {
namespace {

/// AddressSanitizer moves local variables to a fake stack, to find uses after a return.
bool is_in_live_fake_frame(std::uintptr_t address) noexcept {
  if (__asan_get_current_fake_stack == nullptr) return false;
  void* pointer = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  return __asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), pointer, nullptr, nullptr) != nullptr;
}

struct Bounds {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

Bounds bounds_of_this_stack() noexcept {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(lowest), reinterpret_cast<std::uintptr_t>(lowest) + bytes};
}

bool is_in_live_frame(std::uintptr_t address) noexcept {
  thread_local const Bounds stack = bounds_of_this_stack();
  // A fiber runs on other memory, of which nothing is known.
  const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  return stack.begin <= frame && frame < address && address < stack.end;
}

}  // namespace

bool is_in_callers_frame(std::uintptr_t address) noexcept {
  return is_in_live_frame(address) || is_in_live_fake_frame(address);
}

bool is_on_stack_below(const void* address, const void* frame) noexcept {
  return is_in_live_frame(reinterpret_cast<std::uintptr_t>(address)) && std::less{}(address, frame);
}

/// The variable may be smaller than a word, or in use by a step.
__attribute__((no_sanitize("address", "thread"))) std::uintptr_t first_word_at(std::uintptr_t address) noexcept {
  if (address % alignof(std::uintptr_t) != 0) return 0;
  return *reinterpret_cast<const volatile std::uintptr_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace braid::detail
