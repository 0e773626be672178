#pragma once

#include <braid/detail/ref.hpp>
#include <cstddef>
#include <cstdint>
#include <map>
#include <source_location>
#include <tuple>
#include <vector>

namespace braid::detail {

/// What `Chunk::per_slot` has made, by slot and by the call that asked.
class SlotValues {
 public:
  SlotValues() = default;
  SlotValues(const SlotValues&) = delete;
  SlotValues& operator=(const SlotValues&) = delete;
  /// The latest goes first, as it may use the earlier ones.
  ~SlotValues() {
    for (auto value = in_order_.rbegin(); value != in_order_.rend(); ++value) **value = {};
  }

  /// Null at first. The reference stays valid.
  Ref<Counted>& at(std::size_t slot, const void* type, const std::source_location& where) {
    const auto [found, is_new] = values_.try_emplace({slot, type, where.line(), where.column()});
    if (is_new) in_order_.push_back(&found->second);
    return found->second;
  }

 private:
  std::map<std::tuple<std::size_t, const void*, std::uint32_t, std::uint32_t>, Ref<Counted>> values_;
  std::vector<Ref<Counted>*> in_order_;
};

}  // namespace braid::detail
