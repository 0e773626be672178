#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>

#include "base/wakeup.hpp"
#include "tool/run/calls.hpp"
#include "tool/run/limits.hpp"

namespace braid::shim {

/// What the driver said to queries, and the attributes that it was given. Libraries ask and set the same around each
/// launch, and two threads in the driver stall each other. One lock guards it.
class Answers {
 public:
  Answers(const Driver& driver, Limits& limits) : driver_(driver), limits_(limits) {}

  /// Whether a query's answer holds until `forget`, or until its kernel's limits change.
  static bool lasts(const Entry& query, const Arguments& arguments);
  /// The kernel that a query or a setter is about, if any.
  static Limits::Subject subject_of(const Entry& entry, const Arguments& arguments);
  /// Gives the lock up while it asks the driver.
  cu::Result ask(const Entry& query, const Arguments& arguments, detail::Lock& lock);

  /// Whether the same call has been made, so that this one is done.
  bool repeats(const Entry& setter, const Arguments& arguments);
  /// `raises_limit`, `changes_occupancy` or `changes_kernels`; or `independent` if the value is as it was.
  [[nodiscard]] Kind effect_of(const Entry& setter, const Arguments& arguments) const;
  cu::Result set(const Entry& setter, const Arguments& arguments);

  void forget();
  /// The calls that the driver was spared.
  [[nodiscard]] std::uint64_t given() const { return given_; }

 private:
  /// The function, the context and the inputs.
  using Question = std::array<Word, 7>;
  struct Hash {
    std::size_t operator()(const Question& words) const;
  };

  struct Answer {
    Word value = 0;
    /// Only for one about a kernel.
    std::optional<Limits::Stamp> limits;
  };

  [[nodiscard]] Question question(const Entry& entry, const Arguments& arguments) const;
  /// Null if it is not known, or no longer holds.
  [[nodiscard]] const Answer* find(const Question& asked) const;
  void learn(const Entry& entry, const Arguments& arguments, Word value);

  const Driver& driver_;
  Limits& limits_;
  std::unordered_map<Question, Answer, Hash> answers_;
  std::uint64_t given_ = 0;
};

}  // namespace braid::shim
