#pragma once

#include <braid/detail/ref.hpp>
#include <type_traits>
#include <utility>

namespace braid {

/// Holds any callable, like `std::function<void(Args...)>` but quicker to compile. Copies share it.
template <class... Args>
class Callback {
 public:
  Callback() = default;
  template <class F>
    requires(!std::is_same_v<F, Callback> && std::is_invocable_v<F&, Args...>)
  Callback(F callable) : target_(new Holder<F>(std::move(callable))) {}

  explicit operator bool() const noexcept { return static_cast<bool>(target_); }
  /// Whether one is a copy of the other.
  bool operator==(const Callback& other) const noexcept { return target_.get() == other.target_.get(); }
  void operator()(Args... args) const { target_->call(args...); }

 private:
  struct Target : detail::Counted {
    virtual void call(Args... args) = 0;
  };
  template <class F>
  struct Holder final : Target {
    explicit Holder(F&& held) : callable(std::move(held)) {}
    void call(Args... args) override { callable(args...); }
    F callable;
  };

  detail::Ref<Target> target_;
};

}  // namespace braid
