#include "tool/run/limits.hpp"

#include <functional>
#include <string_view>

#include "tool/run/settings.hpp"

namespace braid::shim {
namespace {

/// Null if the driver does not say. Asking for a `CUkernel`'s function would load one that the program only asks about.
const char* name_of(const Driver& driver, const Limits::Subject& subject) {
  cu::Handle function = 0;
  const bool is_kernel =
      subject.is_known_as_kernel || driver.function_of_kernel(&function, subject.handle) == cu::success;
  const char* name = nullptr;
  return (is_kernel ? driver.kernel_name : driver.function_name)(&name, subject.handle) == cu::success ? name : nullptr;
}

}  // namespace

std::size_t Limits::group_of(const Subject& subject) {
  if (subject.handle == 0) return unnamed;
  if (const auto known = groups_.find(subject.handle); known != groups_.end()) return known->second;
  const char* name = name_of(driver_, subject);
  if (groups_.size() == policy::max_remembered) groups_.clear();
  return groups_[subject.handle] = name != nullptr ? std::hash<std::string_view>{}(name) % unnamed : unnamed;
}

Limits::Stamp Limits::stamp(const Subject& subject) {
  const std::size_t group = group_of(subject);
  return {group, changes_[group]};
}

void Limits::note_change(const Subject& subject) {
  if (const std::size_t group = group_of(subject); group != unnamed) {
    ++changes_[group];
    ++changes_[unnamed];
  } else {
    for (std::uint64_t& count : changes_) ++count;
  }
  if (subject.handle == 0) groups_ = decltype(groups_){};
}

}  // namespace braid::shim
