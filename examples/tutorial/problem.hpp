// A logistic regression in plain CUDA: its memory, its kernels and its check. Nothing here knows of braid.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <vector>

namespace tutorial {

constexpr int samples = 1024;
constexpr int features = 128;
constexpr int steps = 2000;
constexpr int block = 128;

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error{cudaGetErrorString(status)};
}
inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error{cublasGetStatusString(status)};
}

__host__ __device__ inline float rate_at(int step) { return 20.0F / static_cast<float>((20 + step) * samples); }

static __global__ void subtract_labels(const float* labels, float* scores) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  scores[i] = (1 / (1 + expf(-scores[i]))) - labels[i];
}

static __global__ void descend(const float* gradient, float* weights, float rate) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  weights[i] -= rate * gradient[i];
}

/// Device pointers, which last as long as the process. `data` has a column for each feature.
struct Problem {
  float* data = nullptr;
  float* labels = nullptr;
  float* weights = nullptr;
  float* scores = nullptr;
  float* gradient = nullptr;
  cudaStream_t stream = nullptr;
  cublasHandle_t blas = nullptr;
};

/// `y = data x`, or with the transpose.
inline void multiply(cublasHandle_t blas, cublasOperation_t operation, const float* data, const float* x, float* y) {
  const float one = 1;
  const float zero = 0;
  check(cublasSgemv(blas, operation, samples, features, &one, data, samples, x, 1, &zero, y, 1));
}

inline float* on_gpu(const std::vector<float>& values) {
  float* memory = nullptr;
  check(cudaMalloc(&memory, values.size() * sizeof(float)));
  check(cudaMemcpy(memory, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
  return memory;
}

inline std::vector<double> trained_on_cpu(const std::vector<float>& data, const std::vector<float>& labels) {
  std::vector<double> weights(features);
  for (int step = 0; step < steps; ++step) {
    std::vector<double> scores(samples);
    for (std::size_t i = 0; i < data.size(); ++i) scores[i % samples] += data[i] * weights[i / samples];
    for (std::size_t i = 0; i < samples; ++i) scores[i] = (1 / (1 + std::exp(-scores[i]))) - labels[i];
    for (std::size_t i = 0; i < data.size(); ++i) weights[i / samples] -= rate_at(step) * data[i] * scores[i % samples];
  }
  return weights;
}

/// Trains twice, the second time in the NVTX range "train", and gives `main`'s status.
inline int run(void (*train)(const Problem&)) try {
  std::mt19937 random{1};
  std::normal_distribution<float> normal;
  std::vector<float> data(std::size_t{samples} * features);
  std::vector<float> labels(samples);
  std::vector<float> weights(features);
  for (float& value : data) value = normal(random);
  for (std::size_t i = 0; i < samples; ++i) labels[i] = data[i] + normal(random) > 0 ? 1 : 0;

  Problem problem{on_gpu(data), on_gpu(labels), on_gpu(weights), on_gpu(labels), on_gpu(weights)};
  check(cudaStreamCreateWithFlags(&problem.stream, cudaStreamNonBlocking));
  check(cublasCreate(&problem.blas));
  check(cudaDeviceSynchronize());
  std::chrono::duration<double, std::milli> time{};
  for (const char* range : {"warm-up", "train"}) {
    nvtxRangePushA(range);
    const auto start = std::chrono::steady_clock::now();
    check(cudaMemsetAsync(problem.weights, 0, features * sizeof(float), problem.stream));
    train(problem);
    check(cudaStreamSynchronize(problem.stream));
    time = std::chrono::steady_clock::now() - start;
    nvtxRangePop();
  }

  check(cudaMemcpy(weights.data(), problem.weights, features * sizeof(float), cudaMemcpyDeviceToHost));
  const std::vector<double> expected = trained_on_cpu(data, labels);
  bool agree = true;
  for (std::size_t i = 0; i < features; ++i) agree = agree && std::abs(weights[i] - expected[i]) < 1e-3;
  std::printf("%d steps in %.1f ms; the weights %s the CPU's\n", steps, time.count(),
              agree ? "agree with" : "DIFFER from");
  return agree ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tutorial: %s\n", error.what());
  return 2;
}

}  // namespace tutorial
