#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "results.hpp"

namespace braid::bench {

class WrongResult : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Variant {
  std::string name;
  /// Returns with all its work finished.
  std::function<void()> run;
  /// False for a bound, which does only part of the job.
  bool has_result = true;
};

struct Protocol {
  int runs = 1;
  /// Seconds are multiplied by this to give the case's unit.
  double scale = 1;
  /// Called around each variant's warm-up run: spoils the output, and says whether it is right.
  std::function<void()> reset = nullptr;
  std::function<bool()> is_right = nullptr;
  /// Calls in one timed run. The first call after another variant's costs microseconds more.
  int calls = 1;
  /// Called before every run, and not timed.
  std::function<void()> before_each = nullptr;
};

double seconds_of(const std::function<void()>& work);

/// Warms each variant up and checks its result, then times them in turn, so that drift in the
/// machine falls on all alike. Throws `WrongResult`.
std::vector<Measurement> measure(const std::vector<Variant>& variants, const Protocol& protocol);

/// For kernels, whose time a host's latency should not blur: `issue` starts the work and `wait` ends it.
struct Issued {
  std::string name;
  std::function<void()> issue;
  std::function<void()> wait;
  bool has_result = true;
};

/// Times each issued ten times and then waited for, and then issued once; the latter's names begin with "once".
std::vector<Measurement> measure_back_to_back(const std::vector<Issued>& variants, Protocol protocol);

/// The least median among the measurements whose names start with `prefix`.
double best(const std::vector<Measurement>& measurements, const std::string& prefix);

}  // namespace braid::bench
