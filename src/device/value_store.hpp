#pragma once

#include <braid/detail/arguments.hpp>
#include <cstddef>
#include <string_view>
#include <vector>

namespace braid::detail {

/// Keeps copies of arguments and names at fixed addresses, in storage that `clear` leaves for reuse.
class ValueStore {
 public:
  ValueStore() = default;
  ValueStore(const ValueStore&) = delete;
  ValueStore& operator=(const ValueStore&) = delete;
  ~ValueStore() { clear(); }

  Arguments keep(const Arguments& arguments);
  const char* keep(std::string_view text);
  void clear() noexcept;

 private:
  struct Cleanup {
    void (*destroy)(void*);
    void* value;
  };

  void* allocate(std::size_t bytes, std::size_t alignment);
  void next_block(std::size_t least_bytes);

  std::vector<std::vector<std::byte>> blocks_;
  std::size_t next_block_ = 0;
  std::byte* free_ = nullptr;
  std::size_t free_bytes_ = 0;
  std::vector<Cleanup> cleanups_;
};

}  // namespace braid::detail
