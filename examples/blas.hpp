// cuBLAS products as steps of a flow.
//
// A cuBLAS handle has one stream and one workspace, so steps that may overlap must not share it.
// Here each handle comes with a token, and its workspace is declared like any other memory.
#pragma once

#include <cublas_v2.h>

#include <braid/buffer.hpp>
#include <braid/flow.hpp>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

namespace example {

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error{std::string{"cuBLAS: "} + cublasGetStatusString(status)};
}

using BlasHandle = std::unique_ptr<cublasContext, decltype(&cublasDestroy)>;

inline BlasHandle make_blas_handle() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  return {handle, &cublasDestroy};
}

/// A `rows` by `inner` matrix times an `inner` by `columns` one. All are column-major, as in cuBLAS.
struct Product {
  int rows;
  int inner;
  int columns;
};

inline void gemm(cublasHandle_t handle, Product size, const float* left, const float* right, float* result) {
  const float one = 1;
  const float zero = 0;
  check(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, size.rows, size.columns, size.inner, &one, left, size.rows, right,
                    size.inner, &zero, result, size.rows));
}

inline constexpr std::size_t workspace_bytes = std::size_t{32} << 20U;

/// Whether products may go into graphs. CUDA fails a `cudaDeviceSynchronize`, on any thread, that
/// comes during a capture.
enum class Capturing : std::uint8_t { allowed, never };

/// Must outlive the flows that use it.
class Blas {
 public:
  explicit Blas(braid::Device gpu, Capturing capturing = Capturing::allowed)
      : capturing_(capturing), workspace_(gpu, workspace_bytes) {}

  void multiply(braid::Flow& flow, Product size, braid::Span<const float> left, braid::Span<const float> right,
                braid::Span<float> result) {
    const auto call = [handle = handle_.get()](cudaStream_t stream, Product product, const float* a, const float* b,
                                               float* c, char* workspace) {
      check(cublasSetStream(handle, stream));                         // resets the workspace, so it comes first
      check(cublasSetWorkspace(handle, workspace, workspace_bytes));  // or a capture would hold allocations
      gemm(handle, product, a, b, c);
    };
    const auto record = [&](const auto& callable) {
      flow.named("gemm").on_stream(callable, size, braid::in(left), braid::in(right), braid::out(result),
                                   braid::out(workspace_), braid::writes(token_));
    };
    if (capturing_ == Capturing::never) return record(call);
    // The flow watches the step's arguments; the key stands for the rest, which is the handle.
    record(braid::capturable(call, reinterpret_cast<std::uintptr_t>(handle_.get())));
  }

 private:
  Capturing capturing_;
  braid::Buffer<char> workspace_;
  BlasHandle handle_ = make_blas_handle();
  braid::Token token_;
};

}  // namespace example
