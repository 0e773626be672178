// Plain CUDA loops and copies for `braid run` and `braid check`. Each prints its name, its median time in ms and a
// checksum, and then waits for a line of input. The argument `launches` leaves the long copies out, `long` the short
// kernels too, and `start` everything.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

namespace {

constexpr unsigned threads = 256;
constexpr unsigned short_blocks = 4;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "braid-unmodified: %s\n", cudaGetErrorString(status));
  std::exit(2);
}

void await_turn() {
  std::fflush(stdout);
  std::getchar();
}

/// Its result depends on the order of the launches.
__global__ void stir(unsigned* values, unsigned salt) {
  unsigned& value = values[(blockIdx.x * blockDim.x) + threadIdx.x];
  value = (value * 1664525U) + salt;
}

template <class Work, class Checksum>
void time_row(const std::string& name, const Work& work, const Checksum& checksum) {
  std::array<double, 7> ms = {};
  for (double& each : ms) {
    const auto start = std::chrono::steady_clock::now();
    work();
    check(cudaDeviceSynchronize());
    each = std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - start}.count();
  }
  // The first two warm up.
  std::sort(ms.begin() + 2, ms.end());
  std::printf("%s\t%f\t%u\n", name.c_str(), ms[4], checksum());
  await_turn();
}

void time_launches(const char* name, unsigned* values, unsigned blocks, int launches, int reads) {
  unsigned salt = 0;
  unsigned sum = 0;
  const auto work = [&] {
    for (int read = 0; read < reads; ++read) {
      for (int i = 0; i < launches; ++i) stir<<<blocks, threads>>>(values, ++salt);
      unsigned first = 0;
      check(cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost));
      sum += first;
    }
  };
  time_row(name, work, [&] { return sum; });
}

void time_copies(const std::string& suffix, unsigned* on_device, unsigned* on_host, std::size_t words) {
  const std::size_t bytes = words * sizeof(unsigned);
  const auto checksum = [&] {
    return std::accumulate(on_host, on_host + words, 0U, [](unsigned sum, unsigned word) { return (sum * 3) + word; });
  };
  std::iota(on_host, on_host + words, 0U);
  time_row(
      "an upload of 1 GiB" + suffix, [&] { check(cudaMemcpy(on_device, on_host, bytes, cudaMemcpyHostToDevice)); },
      checksum);
  std::fill_n(on_host, words, 0U);
  time_row(
      "a download of 1 GiB" + suffix, [&] { check(cudaMemcpy(on_host, on_device, bytes, cudaMemcpyDeviceToHost)); },
      checksum);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string part = argc > 1 ? argv[1] : "";
  check(cudaFree(nullptr));
  if (part == "start") return 0;

  constexpr std::size_t words = std::size_t{1} << 28U;
  unsigned* values = nullptr;
  check(cudaMalloc(&values, words * sizeof(unsigned)));
  check(cudaMemset(values, 0, words * sizeof(unsigned)));
  check(cudaDeviceSynchronize());
  std::puts("ready");
  await_turn();
  if (part != "long") {
    time_launches("10,000 short kernels", values, short_blocks, 10'000, 1);
    time_launches("50 short kernels and a read", values, short_blocks, 50, 100);
    time_launches("10 short kernels and a read", values, short_blocks, 10, 300);
    time_launches("4 short kernels and a read", values, short_blocks, 4, 500);
    time_launches("a short kernel and a read", values, short_blocks, 1, 1000);
  }
  time_launches("50 long kernels", values, words / threads / 8, 50, 1);
  if (part == "launches" || part == "long") return 0;

  std::vector<unsigned> pageable(words);
  time_copies("", values, pageable.data(), words);
  unsigned* pinned = nullptr;
  check(cudaMallocHost(&pinned, words * sizeof(unsigned)));
  time_copies(", pinned", values, pinned, words);
}
