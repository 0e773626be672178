// This process's own memory over a run. Other processes on the machine or the GPU do not show in it.
#pragma once

#include <braid/buffer.hpp>
#include <cstddef>
#include <functional>
#include <vector>

namespace braid::test {

class MemoryWatch {
 public:
  static constexpr int samples_wanted = 100;

  /// Resident memory means nothing where pages are mapped many times, since each mapping counts.
  explicit MemoryWatch(Device device, bool with_resident = true);

  /// To be called at even intervals.
  void sample();
  /// Prints each gauge's median in each quarter of the run. Returns whether memory is flat: the first
  /// quarter warms up, and the last may not be much above the second.
  [[nodiscard]] bool report() const;

 private:
  struct Gauge {
    const char* name;
    std::function<std::size_t()> read;
    /// The staging ring is pinned as it is first needed, up to a fixed size, and that may be late.
    bool holds_ring = false;
    std::vector<std::size_t> samples = {};
  };

  /// It shows which of CUDA's pools is braid's.
  Buffer<std::byte> in_pool_;
  Gauge ring_;
  std::vector<Gauge> gauges_;
};

}  // namespace braid::test
