#include "endurance/cuda_pool.hpp"

#include <cstdint>

#include "device/cuda/call.hpp"
#include "device/cuda/driver.hpp"

namespace braid::test {

std::optional<CudaPool> cuda_pool_of(const void* data) {
  const auto get_attribute = detail::driver_function<decltype(cuPointerGetAttribute)>("cuPointerGetAttribute");
  cudaMemPool_t pool = nullptr;
  const CUresult status = get_attribute(static_cast<void*>(&pool), CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                                        reinterpret_cast<std::uintptr_t>(data));
  if (status != CUDA_SUCCESS || pool == nullptr) return std::nullopt;
  const auto reader_of = [pool](cudaMemPoolAttr attribute) {
    return [pool, attribute] {
      std::uint64_t bytes = 0;
      detail::check("cudaMemPoolGetAttribute", cudaMemPoolGetAttribute(pool, attribute, &bytes));
      return bytes;
    };
  };
  return CudaPool{reader_of(cudaMemPoolAttrUsedMemCurrent), reader_of(cudaMemPoolAttrReservedMemCurrent)};
}

}  // namespace braid::test
