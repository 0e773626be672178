#pragma once

#include <braid/callback.hpp>
#include <braid/detail/kernel.hpp>
#include <braid/device.hpp>
#include <braid/event.hpp>
#include <source_location>
#include <utility>

namespace braid {

namespace detail {

class StreamState;

/// What a null `cudaStream_t` means in the file being compiled.
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) || defined(__CUDA_API_PER_THREAD_DEFAULT_STREAM)
#define BRAID_NULL_STREAM_IS_PER_THREAD true
#else
#define BRAID_NULL_STREAM_IS_PER_THREAD false
#endif

NativeStream default_stream(bool per_thread) noexcept;

/// The caller's `cudaStream_t`, with null resolved where it was written.
struct CallerStream {
  CallerStream(NativeStream stream, bool per_thread = BRAID_NULL_STREAM_IS_PER_THREAD) noexcept
      : native(stream != nullptr ? stream : default_stream(per_thread)) {}
  NativeStream native;
};

}  // namespace detail

struct StreamOptions {
  /// A blocking stream takes turns with the legacy default stream, like one from `cudaStreamCreate`.
  bool blocking = false;
  /// A hint. 0 is the least urgent and lower numbers win; it is clamped to the device's range.
  int priority = 0;
};

/// Owns a stream, for scheduling by hand. Operations run in the order given, and return at once
/// unless they say otherwise. Several threads may submit to one stream or to several.
///
/// A `Buffer` given to an operation as itself, as a span or through `in`, `out` or `inout` lives
/// until the operation ends. Bad arguments throw `UsageError` and submit nothing.
class Stream {
 public:
  explicit Stream(Device device, StreamOptions options = {});
  static Stream legacy_default(Device device);
  /// Each call goes to the default stream of the thread that makes it.
  static Stream per_thread_default(Device device);
  /// Takes over the caller's stream, and destroys it in the end.
  static Stream adopt(Device device, NativeStream stream);
  /// Uses the caller's stream, which must outlive this object and buffers allocated on it.
  static Stream borrow(Device device, detail::CallerStream stream);

  Stream(Stream&&) noexcept = default;
  Stream& operator=(Stream&&) noexcept = default;
  /// Does not wait; submitted work still runs.
  ~Stream() = default;

  /// Copies between memory of any kind. With ordinary memory on a side, it may block.
  template <detail::Memory From, detail::Memory To>
  void copy(From&& from, To&& to, std::source_location where = std::source_location::current()) const {
    submit(detail::copy_request(std::forward<From>(from), std::forward<To>(to)), where);
  }

  /// Sets every byte of device, managed or pinned memory.
  template <detail::Memory To>
  void memset(To&& to, unsigned char byte, std::source_location where = std::source_location::current()) const {
    submit(detail::declare<detail::AccessMode::write>(std::forward<To>(to), detail::AccessRole::argument), byte, where);
  }

  /// Launches a `__global__` kernel, with its argument types and its shape checked.
  template <class... Params, class... Args>
  void launch(void (*kernel)(Params...), detail::ShapeHere shape, const Args&... args) const {
    const detail::DeclarationList<Args...> declared{args...};
    const auto use = [&](const detail::Launch& launch) { submit(launch, declared.view(), shape.where); };
    detail::with_passed([&](const auto&... values) { detail::with_kernel_launch(use, kernel, shape.shape, values...); },
                        args...);
  }

  /// Calls `functor(index, args...)` for each index below `count`, in no order, on either device.
  template <class F, class... Args, class Compiler = detail::ThisCompiler>
  void for_each(detail::CountHere count, const F& functor, const Args&... args) const {
    const detail::DeclarationList<Args...> declared{args...};
    const auto use = [&](const detail::Launch& launch) { submit(launch, declared.view(), count.where); };
    detail::with_passed(
        [&](const auto&... values) { detail::with_functor_launch<Compiler>(use, count, functor, values...); }, args...);
  }

  /// Runs a host function in the stream's order. It must not call CUDA or braid, nor wait for work
  /// that is not ordered before it. If it throws, later work still runs and this stream's next
  /// `synchronize` throws `CallableError`.
  void call(Callback<> function, std::source_location where = std::source_location::current()) const;

  /// Makes `event` a snapshot of the work submitted so far.
  void record(const Event& event) const;
  /// Holds later work until the event's present snapshot is complete.
  void wait(const Event& event) const;

  /// Whether all submitted work has finished.
  [[nodiscard]] bool query() const;
  void synchronize() const;

  [[nodiscard]] int priority() const;
  [[nodiscard]] Device device() const noexcept;
  [[nodiscard]] NativeStream native() const noexcept;

 private:
  friend detail::Core;
  explicit Stream(detail::Ref<detail::StreamState> state) noexcept : state_(std::move(state)) {}

  void submit(const detail::CopyRequest& request, const std::source_location& where) const;
  void submit(const detail::Declared& to, unsigned char byte, const std::source_location& where) const;
  void submit(const detail::Launch& given, detail::Declarations declared, const std::source_location& where) const;

  detail::Ref<detail::StreamState> state_;
};

}  // namespace braid
