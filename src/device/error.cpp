#include <braid/error.hpp>
#include <utility>

#include "device/names.hpp"

namespace braid {
namespace {

std::string describe(const std::exception_ptr& cause) {
  try {
    std::rethrow_exception(cause);
  } catch (const std::exception& error) {
    return std::string{"threw: "} + error.what();
  } catch (...) {
    return "threw something that is no std::exception";
  }
}

}  // namespace

Error::Error(std::string message) noexcept : message_(std::move(message)) {}

void Error::blame_step(const char* name, const std::source_location& where) {
  if (std::exchange(blamed_, true)) return;
  step_ = name;
  where_ = where;
  message_ = detail::describe_step(name, where) + ": " + message_;
}

void Error::blame_call(const char* call, const std::source_location& where) {
  if (std::exchange(blamed_, true)) return;
  where_ = where;
  message_ = call + (where.line() == 0 ? "" : " (" + detail::file_and_line(where) + ")") + ": " + message_;
}

CallableError::CallableError(std::exception_ptr cause) : Error(describe(cause)) { cause_ = std::move(cause); }

}  // namespace braid
