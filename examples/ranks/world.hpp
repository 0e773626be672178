// The ranks of an MPI job, and how they fail together instead of waiting for each other for ever.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace ranks {

/// A failure that every rank knows of, so that none is left waiting.
class SharedFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Starts and ends MPI. Every rank must make the same calls in the same order, from `main`'s thread.
class World {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  /// The rank among those on this machine.
  [[nodiscard]] int local_rank() const { return local_rank_; }

  /// Runs `work`, which must not wait for another rank. If it throws on any rank, all throw `SharedFailure`.
  void together(const std::function<void()>& work) const;

  /// Each rank's text, in the ranks' order.
  [[nodiscard]] std::vector<std::string> gather(const std::string& text) const;
  /// The sum of the ranks' values, modulo 2^64.
  [[nodiscard]] std::uint64_t sum(std::uint64_t value) const;

  /// Ends every rank, wherever it waits. One rank may call it alone.
  void abort(int status) const;

 private:
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
};

}  // namespace ranks
