// A cuFFT plan for a chunk's frames.
#pragma once

#include <cufft.h>

#include <cstddef>
#include <stdexcept>
#include <string>

#include "kernels.hpp"

namespace example::spectrogram {

/// A plan has one stream and one workspace, so chunks that may overlap must not share it.
class FftPlan {
 public:
  explicit FftPlan(std::size_t frames) { check(cufftPlan1d(&plan_, window, CUFFT_R2C, static_cast<int>(frames))); }
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  ~FftPlan() { cufftDestroy(plan_); }

  /// cuFFT may overwrite `frames`.
  void run(cudaStream_t stream, float* frames, Complex* spectra) {
    if (stream != stream_) check(cufftSetStream(plan_, stream));
    stream_ = stream;
    check(cufftExecR2C(plan_, frames, reinterpret_cast<cufftComplex*>(spectra)));
  }

 private:
  static void check(cufftResult status) {
    if (status != CUFFT_SUCCESS) throw std::runtime_error{"cuFFT failed with status " + std::to_string(status)};
  }

  cufftHandle plan_ = 0;
  cudaStream_t stream_ = nullptr;
};

}  // namespace example::spectrogram
