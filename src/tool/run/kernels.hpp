#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include "tool/run/limits.hpp"
#include "tool/run/work.hpp"

namespace braid::shim {

struct Kernel {
  struct Parameter {
    std::size_t offset;
    std::size_t bytes;
  };

  /// A launch may name a `CUkernel`. This is what the calls for a `CUfunction` take.
  cu::Handle function = 0;
  std::vector<Parameter> parameters;
  std::size_t argument_bytes = 0;
  /// Whether the kernel itself asks for clusters.
  bool has_clusters = false;
};

/// The launches that the driver is sure to accept, since it has accepted their like.
class Kernels {
 public:
  explicit Kernels(Limits& limits) : limits_(limits) {}

  /// Null if it is not sure. It lasts until `forget`.
  [[nodiscard]] const Kernel* accepted(const Work& launch) const;
  /// The driver has just accepted it.
  void learn(const Driver& driver, const Work& launch);

  [[nodiscard]] bool knows(cu::Handle function) const { return kernels_.contains(function); }

  void forget() noexcept { kernels_.clear(); }

 private:
  struct Precedent {
    Shape shape;
    Limits::Stamp limits;
  };
  struct Known {
    /// Its function is 0 if the driver would not describe it.
    Kernel kernel;
    std::vector<Precedent> precedents = {};
  };

  [[nodiscard]] bool covers(const Kernel& kernel, const Precedent& precedent, const Shape& shape) const;

  Limits& limits_;
  std::unordered_map<cu::Handle, Known> kernels_;
};

}  // namespace braid::shim
