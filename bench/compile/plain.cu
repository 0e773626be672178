// The compile-time benchmark's baseline: `with_braid.cu` in plain CUDA.
#include <cstdio>
#include <vector>

__global__ void scale(const float* x, float* y, float gain) { y[threadIdx.x] = gain * x[threadIdx.x]; }
__global__ void shift(float* y) { y[threadIdx.x] += 1; }

int main() {
  std::vector<float> values(256, 1);
  const std::size_t bytes = values.size() * sizeof(float);
  float* x = nullptr;
  float* y = nullptr;
  cudaMalloc(&x, bytes);
  cudaMalloc(&y, bytes);
  cudaMemcpy(x, values.data(), bytes, cudaMemcpyHostToDevice);
  scale<<<1, 256>>>(x, y, 2);
  shift<<<1, 256>>>(y);
  cudaMemcpy(values.data(), y, bytes, cudaMemcpyDeviceToHost);
  cudaFree(x);
  cudaFree(y);
  std::printf("%g\n", values[0]);
}
