#include "base/recycled.hpp"

#include <memory_resource>
#include <mutex>

#include "base/sanitizers.hpp"
#include "base/wakeup.hpp"

namespace braid::detail {
namespace {

struct Pool {
  SpinningMutex mutex;
#ifdef BRAID_ASAN
  /// Reuse would hide leaks and stale pointers from the sanitizer.
  std::pmr::memory_resource& blocks = *std::pmr::new_delete_resource();
#else
  std::pmr::unsynchronized_pool_resource blocks{std::pmr::new_delete_resource()};
#endif
};

/// Never destroyed, as flows in global objects outlive `main`.
Pool& pool() {
  static Pool& only = *new Pool;
  return only;
}

}  // namespace

void* take_recycled(std::size_t bytes) {
  const std::scoped_lock lock{pool().mutex};
  return pool().blocks.allocate(bytes);
}

void recycle(void* memory, std::size_t bytes) noexcept {
  const std::scoped_lock lock{pool().mutex};
  pool().blocks.deallocate(memory, bytes);
}

}  // namespace braid::detail
