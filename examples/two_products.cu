// Two cuBLAS products that a flow runs side by side, and a third that needs both.
//
// Steps that may overlap must not share a cuBLAS handle; `blas.hpp` shows how to declare one.
#include <braid/braid.hpp>
#include <cstdio>
#include <exception>
#include <vector>

#include "blas.hpp"

namespace {

constexpr int order = 256;
constexpr std::size_t elements = std::size_t{order} * order;
constexpr example::Product square{order, order, order};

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
  example::Blas first{gpu};
  example::Blas second{gpu};
  braid::Flow flow{gpu};
  const auto matrix = [&] { return braid::Buffer<float>{gpu, elements}; };
  auto x = matrix();
  auto y = matrix();
  auto xy = matrix();
  auto yx = matrix();
  auto both = matrix();
  flow.copy(a, x);
  flow.copy(b, y);
  first.multiply(flow, square, x, y, xy);
  second.multiply(flow, square, y, x, yx);
  first.multiply(flow, square, xy, yx, both);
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
