#include "device/value_store.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace braid::detail {

inline void* ValueStore::allocate(std::size_t bytes, std::size_t alignment) {
  if (bytes + alignment > free_bytes_) next_block(bytes + alignment);
  const std::size_t padding = -reinterpret_cast<std::uintptr_t>(free_) & (alignment - 1);
  std::byte* result = free_ + padding;
  free_ = result + bytes;
  free_bytes_ -= padding + bytes;
  return result;
}

void ValueStore::next_block(std::size_t least_bytes) {
  constexpr std::size_t first_block_bytes = 256;
  constexpr std::size_t most_doublings = 12;
  do {
    if (next_block_ == blocks_.size()) {
      blocks_.emplace_back(std::max(least_bytes, first_block_bytes << std::min(next_block_, most_doublings)));
    }
    free_ = blocks_[next_block_].data();
    free_bytes_ = blocks_[next_block_++].size();
  } while (free_bytes_ < least_bytes);
}

Arguments ValueStore::keep(const Arguments& arguments) {
  auto** values = static_cast<void**>(allocate(arguments.count * sizeof(void*), alignof(void*)));
  for (std::size_t i = 0; i < arguments.count; ++i) {
    const ValueType& type = arguments.types[i];
    values[i] = allocate(type.size, type.alignment);
    if (type.copy == nullptr && type.size == sizeof(void*)) {
      std::memcpy(values[i], arguments.values[i], sizeof(void*));  // the usual case, without a call
    } else if (type.copy == nullptr) {
      std::memcpy(values[i], arguments.values[i], type.size);
    } else {
      type.copy(values[i], arguments.values[i]);
      cleanups_.push_back({type.destroy, values[i]});
    }
  }
  return {values, arguments.types, arguments.count};
}

const char* ValueStore::keep(std::string_view text) {
  auto* copy = static_cast<char*>(allocate(text.size() + 1, 1));
  *std::ranges::copy(text, copy).out = '\0';
  return copy;
}

void ValueStore::clear() noexcept {
  for (const Cleanup& cleanup : cleanups_) cleanup.destroy(cleanup.value);
  cleanups_.clear();
  next_block_ = 0;
  free_ = nullptr;
  free_bytes_ = 0;
}

}  // namespace braid::detail
