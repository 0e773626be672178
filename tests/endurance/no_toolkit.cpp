// Without the toolkit there is no GPU, and so no pool.
#include "endurance/cuda_pool.hpp"

namespace braid::test {

std::optional<CudaPool> cuda_pool_of(const void* /*data*/) { return std::nullopt; }

}  // namespace braid::test
