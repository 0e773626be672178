#include "device/request.hpp"

#include <array>
#include <span>
#include <string>

#include "device/blame.hpp"
#include "device/checks.hpp"
#include "device/region.hpp"
#include "hardware/limits.hpp"

namespace braid::detail {
namespace {

void keep(CheckedRequest& checked, const Region& region) {
  if (region.owner != nullptr) checked.belongings.allocations.emplace_back(region.owner);
}

void check_launch(DeviceState& device, const Request& request, CheckedRequest& checked) {
  NodeSpec& spec = checked.spec;
  spec.launch = request.launch;
  spec.origin = prepare_launch(device.backend(), spec.launch, nullptr, request.where);
  const std::span accesses{request.declared.first, request.declared.count};
  as_step(spec.origin, [&] {
    for (std::size_t i = 0; i < accesses.size(); ++i) {
      keep(checked, accesses[i].region);
      if (accesses[i].role != AccessRole::argument || is_empty(accesses[i].region)) continue;
      require_device_access(kind_of(device, accesses[i].region), i + 1);
    }
  });
  if (!hardware::is_empty(spec.launch.shape.grid)) spec.kind = NodeKind::kernel;
}

void check_copy(DeviceState& device, const Request& request, CheckedRequest& checked) {
  const CopyRequest copy = matched(request.copy);
  if (is_empty(copy.from)) return;
  for (const Region& side : {copy.from, copy.to}) {
    kind_of(device, side);
    keep(checked, side);
  }
  checked.spec = {.kind = NodeKind::copy, .from = copy.from, .to = copy.to};
}

void check_memset(DeviceState& device, const Request& request, CheckedRequest& checked, void** pattern) {
  if (is_empty(request.copy.to)) return;
  require_device_access(kind_of(device, request.copy.to), 1);
  keep(checked, request.copy.to);
  checked.spec = {.kind = NodeKind::fill, .to = request.copy.to};
  checked.spec.launch.arguments = {pattern, value_types<unsigned char>, 1};
}

/// A pattern that lives for ever, for each byte.
void** pattern_of(unsigned char byte) {
  struct Patterns {
    Patterns() {
      for (std::size_t i = 0; i < bytes.size(); ++i) {
        bytes[i] = static_cast<unsigned char>(i);
        addresses[i] = &bytes[i];
      }
    }
    std::array<unsigned char, 256> bytes{};
    std::array<void*, 256> addresses{};
  };
  static Patterns patterns;
  return &patterns.addresses[byte];
}

}  // namespace

void blame_request(Error& error, const Request& request, const char* owner) {
  constexpr std::array calls{"::launch", "::copy", "::memset", "::call"};
  Blame::call(error, (std::string{owner} + calls.at(static_cast<std::size_t>(request.kind))).c_str(), request.where);
}

CheckedRequest check_request(DeviceState& device, const Request& request, const char* owner) {
  CheckedRequest checked;
  try {
    switch (request.kind) {
      case RequestKind::launch:
        check_launch(device, request, checked);
        break;
      case RequestKind::copy:
        check_copy(device, request, checked);
        break;
      case RequestKind::memset:
        check_memset(device, request, checked, pattern_of(request.byte));
        break;
      case RequestKind::call:
        if (!request.function) throw UsageError{"the function is empty"};
        checked.spec.kind = NodeKind::host;
        checked.spec.function =
            checked.belongings.functions.emplace_back(make_ref<HostFunction>(request.function, request.where)).get();
        break;
    }
  } catch (Error& error) {
    blame_request(error, request, owner);
    throw;
  }
  return checked;
}

}  // namespace braid::detail
