// Two cuBLAS products that a flow runs side by side, and a third that needs both.
//
// A cuBLAS handle has one stream and one workspace, so steps that may overlap must not share it.
// Here each handle comes with a token, and its workspace is declared like any other memory.
#include <cublas_v2.h>

#include <braid/braid.hpp>
#include <cstdio>
#include <stdexcept>
#include <vector>

namespace {

using braid::in, braid::out, braid::writes;

constexpr int order = 256;
constexpr std::size_t elements = std::size_t{order} * order;

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error{cublasGetStatusString(status)};
}

/// Must outlive the flows that use it.
class Blas {
 public:
  explicit Blas(braid::Device gpu) : workspace_(gpu, std::size_t{32} << 20U) { check(cublasCreate(&handle_)); }
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;
  ~Blas() { cublasDestroy(handle_); }

  void multiply(braid::Flow& flow, braid::Span<const float> left, braid::Span<const float> right,
                braid::Span<float> product) {
    const auto gemm = [handle = handle_, bytes = workspace_.size()](cudaStream_t stream, const float* a, const float* b,
                                                                    float* c, char* workspace) {
      const float one = 1;
      const float zero = 0;
      check(cublasSetStream(handle, stream));  // resets the workspace, so it comes first
      check(cublasSetWorkspace(handle, workspace, bytes));
      check(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, order, order, order, &one, a, order, b, order, &zero, c,
                        order));
    };
    flow.named("gemm").on_stream(gemm, in(left), in(right), out(product), out(workspace_), writes(token_));
  }

 private:
  cublasHandle_t handle_ = nullptr;
  braid::Token token_;
  braid::Buffer<char> workspace_;
};

/// Column-major, as cuBLAS is.
std::vector<float> plain_product(const std::vector<float>& a, const std::vector<float>& b) {
  std::vector<float> c(elements);
  for (std::size_t i = 0; i < elements; ++i) {
    for (std::size_t k = 0; k < order; ++k) c[i] += a[(k * order) + (i % order)] * b[(i / order * order) + k];
  }
  return c;
}

bool products_agree() {
  // Entries of -1, 0 and 1 keep every sum exact, whatever its order.
  std::vector<float> a(elements);
  std::vector<float> b(elements);
  for (std::size_t i = 0; i < elements; ++i) {
    a[i] = static_cast<float>(i * 7 % 11 % 3) - 1;
    b[i] = static_cast<float>(i * 5 % 13 % 3) - 1;
  }
  std::vector<float> result(elements);

  const braid::Device gpu = braid::Device::gpu();
  Blas first{gpu};
  Blas second{gpu};
  braid::Flow flow{gpu};
  const auto matrix = [&] { return braid::Buffer<float>{gpu, elements}; };
  auto x = matrix();
  auto y = matrix();
  auto xy = matrix();
  auto yx = matrix();
  auto both = matrix();
  flow.copy(a, x);
  flow.copy(b, y);
  first.multiply(flow, x, y, xy);
  second.multiply(flow, y, x, yx);
  first.multiply(flow, xy, yx, both);
  flow.copy(both, result);
  flow.wait();

  return result == plain_product(plain_product(a, b), plain_product(b, a));
}

}  // namespace

int main() {
  try {
    const bool agree = products_agree();
    std::puts(agree ? "The products agree with the CPU's." : "The products DIFFER from the CPU's.");
    return agree ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "two_products: %s\n", error.what());
    return 2;
  }
}
