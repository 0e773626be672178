// The first two products side by side, on two streams or in a graph. The matrices start and end in ordinary memory,
// which either CUDA stages or the program does.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "by_hand/blas_stream.hpp"
#include "by_hand/graphs.hpp"
#include "problems/two_products.hpp"

namespace example::products {

struct Lanes {
  explicit Lanes(Matrices& matrices) : m(matrices) {}

  void upload(const float* from, braid::Buffer<float>& to) const {
    check(cudaMemcpyAsync(to.data(), from, matrix_bytes, cudaMemcpyHostToDevice, first.stream()));
  }

  void multiply() const {
    follow(second.stream(), first.stream(), forked);
    gemm(first.blas(), square, m.x.data(), m.y.data(), m.xy.data());
    gemm(second.blas(), square, m.y.data(), m.x.data(), m.yx.data());
    follow(first.stream(), second.stream(), joined);
    gemm(first.blas(), square, m.xy.data(), m.yx.data(), m.both.data());
  }

  void download(float* to) const {
    check(cudaMemcpyAsync(to, m.both.data(), matrix_bytes, cudaMemcpyDeviceToHost, first.stream()));
  }

  /// `products` issues the three products.
  template <class Products>
  void run_unstaged(const Products& products) const {
    upload(m.a.data(), m.x);
    upload(m.b.data(), m.y);
    products();
    download(m.result.data());
    first.finish();
  }

  /// The first matrix goes up while the second is staged. `rest` issues the products and the download.
  template <class Rest>
  void run_staged(const Rest& rest) {
    std::copy(m.a.begin(), m.a.end(), pinned_a.begin());
    upload(pinned_a.data(), m.x);
    std::copy(m.b.begin(), m.b.end(), pinned_b.begin());
    upload(pinned_b.data(), m.y);
    rest();
    collect();
  }

  void collect() {
    first.finish();
    std::copy(pinned_result.begin(), pinned_result.end(), m.result.begin());
  }

  Matrices& m;
  BlasStream first{m.gpu}, second{m.gpu};
  SharedEvent forked = new_event(), joined = new_event();
  braid::PinnedBuffer<float> pinned_a{m.gpu, elements}, pinned_b{m.gpu, elements}, pinned_result{m.gpu, elements};
};

inline void add_by_hand(std::vector<Version>& versions, Matrices& m) {
  const auto lanes = std::make_shared<Lanes>(m);
  cudaStream_t stream = lanes->first.stream();
  const auto multiply = [lanes] { lanes->multiply(); };
  const auto multiply_and_download = [lanes] {
    lanes->multiply();
    lanes->download(lanes->pinned_result.data());
  };
  // cuBLAS sets itself up in its first calls, which are kept out of the captures.
  lanes->run_unstaged(multiply);

  const Executable products = capture(stream, multiply);
  const Executable products_and_download = capture(stream, multiply_and_download);
  const Executable everything = capture(stream, [&] {
    lanes->upload(lanes->pinned_a.data(), m.x);
    lanes->upload(lanes->pinned_b.data(), m.y);
    multiply_and_download();
  });

  const auto add = [&](const char* how, const auto& run) { versions.push_back({Written::by_hand, how, run}); };
  add("two streams; CUDA stages the copies", [=] { lanes->run_unstaged(multiply); });
  add("two streams; pinned staging", [=] { lanes->run_staged(multiply_and_download); });
  add("a graph of the products; CUDA stages the copies",
      [=] { lanes->run_unstaged([&] { products.launch(stream); }); });
  add("a graph after the uploads; pinned staging",
      [=] { lanes->run_staged([&] { products_and_download.launch(stream); }); });
  add("a graph with all the copies; pinned staging", [=, &m] {
    std::copy(m.a.begin(), m.a.end(), lanes->pinned_a.begin());
    std::copy(m.b.begin(), m.b.end(), lanes->pinned_b.begin());
    everything.launch(stream);
    lanes->collect();
  });
}

}  // namespace example::products
