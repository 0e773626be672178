#include "tool/run/driver.hpp"

#include "tool/run/loader.hpp"

namespace braid::shim {

void* Driver::find(const char* name) const {
  const auto own = redirected_.find(name);
  return own != redirected_.end() ? own->second : system_dlsym()(library_, name);
}

void Driver::redirect(const Replacement& replacement) {
  is_redirected_ = replace_functions(library_, [&](const char* name, void* address) {
    redirected_.emplace(name, address);
    return replacement(name, address);
  });
}

cu::Handle Driver::context() const {
  cu::Handle handle = 0;
  return current_context(&handle) == cu::success ? handle : 0;
}

unsigned long long Driver::id_of(cu::Handle context) const {
  unsigned long long id = 0;
  return context != 0 && context_id(context, &id) == cu::success ? id + 1 : 0;
}

bool Driver::is_blocking(cu::Handle stream) const {
  unsigned flags = 0;
  return stream <= cu::per_thread_stream || stream_flags(stream, &flags) != cu::success ||
         (flags & cu::non_blocking_stream) == 0;
}

Driver::Found Driver::need(const char* name) {
  void* address = find(name);
  if (address == nullptr && lacks == nullptr) lacks = name;
  return {address};
}

}  // namespace braid::shim
