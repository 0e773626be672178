#include "flow/failures.hpp"

#include <algorithm>
#include <braid/error.hpp>
#include <string>
#include <utility>

#include "device/blame.hpp"
#include "device/names.hpp"

namespace braid::detail {

void Failures::fail(StepNumber number, const Batch& batch, std::exception_ptr error) {
  if (!error_ || number < first_) {
    error_ = std::move(error);
    first_ = number;
  }
  spoil(number, batch);
}

void Failures::stop(std::exception_ptr error) {
  if (std::exchange(stopped_, true)) return;
  error_ = std::move(error);
  first_ = {};
}

bool Failures::spoils(const Declared& access) const {
  bool found = stopped_;
  spoilt_.for_each_conflict(access.region, is_write(access),
                            [&](const Use& /*use*/, std::size_t /*bytes*/) { found = true; });
  return found;
}

bool Failures::rules_out(StepNumber number, const Batch& batch) {
  if (stopped_) return true;
  const bool depends = (spoilt_barrier_ && *spoilt_barrier_ < number) ||
                       std::ranges::any_of(batch.accesses(batch[number.step]),
                                           [this](const Declared& access) { return spoils(access); });
  if (depends) spoil(number, batch);
  return depends;
}

void Failures::spoil(StepNumber number, const Batch& batch) {
  const Step& step = batch[number.step];
  for (const Declared& access : batch.accesses(step)) spoilt_.add(access.region, {.writes = is_write(access)});
  if (step.barrier) spoilt_barrier_ = std::min(number, spoilt_barrier_.value_or(number));
}

std::exception_ptr Failures::take() noexcept {
  stopped_ = false;
  spoilt_.clear();
  spoilt_barrier_.reset();
  return std::exchange(error_, nullptr);
}

std::exception_ptr with_suspects(std::exception_ptr error, std::span<const Origin> suspects, std::size_t count) {
  try {
    std::rethrow_exception(error);
  } catch (const FaultError& fault) {
    if (!fault.step().empty() || suspects.empty()) return error;
    if (count == 1) {
      FaultError blamed{fault};
      Blame::step(blamed, suspects.front().name, suspects.front().where);
      return std::make_exception_ptr(blamed);
    }
    std::string message = std::string{fault.what()} + "\nThese steps were not known to have finished:";
    for (const Origin& suspect : suspects) message += "\n  " + describe_step(suspect.name, suspect.where);
    if (count > suspects.size()) message += "\n  and " + std::to_string(count - suspects.size()) + " more";
    return std::make_exception_ptr(FaultError{message + "\nRun with BRAID_MODE=serial to name the one at fault."});
  } catch (...) {
    return error;
  }
}

}  // namespace braid::detail
