#include <braid/detail/ref.hpp>

namespace braid::detail {

void Counted::release() noexcept {
  if (__atomic_sub_fetch(&count_, 1, __ATOMIC_ACQ_REL) == 0) delete this;
}

}  // namespace braid::detail
