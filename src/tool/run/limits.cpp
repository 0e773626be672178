#include "tool/run/limits.hpp"

#include <functional>
#include <string_view>

namespace braid::shim {
namespace {

/// Null if the driver does not say. Asking for a `CUkernel`'s function would load one that the program only asks about.
const char* name_of(const Driver& driver, const Limits::Subject& subject) {
  if (subject.handle == 0) return nullptr;
  cu::Handle function = 0;
  const bool is_kernel =
      subject.is_known_as_kernel || driver.function_of_kernel(&function, subject.handle) == cu::success;
  const char* name = nullptr;
  return (is_kernel ? driver.kernel_name : driver.function_name)(&name, subject.handle) == cu::success ? name : nullptr;
}

}  // namespace

Limits::Stamp Limits::stamp(const Subject& subject) const {
  const char* name = name_of(driver_, subject);
  const std::size_t group = name != nullptr ? std::hash<std::string_view>{}(name) % unnamed : unnamed;
  return {group, changes_[group]};
}

void Limits::note_change(const Subject& subject) {
  if (const std::size_t group = stamp(subject).group; group != unnamed) {
    ++changes_[group];
    ++changes_[unnamed];
  } else {
    for (std::uint64_t& count : changes_) ++count;
  }
}

}  // namespace braid::shim
