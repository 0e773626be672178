// What each of the driver's functions means to braid.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "tool/run/abi.hpp"
#include "tool/run/driver.hpp"

namespace braid::shim {

enum class Kind : std::uint8_t {
  /// Waits for the queue, and goes to the driver unchanged.
  unknown,
  /// Neither sees nor affects work in streams.
  independent,
  finds_entry,

  // Work that may be queued.
  launch,
  launch_with_attributes,
  memset,
  copy,
  copy_on_device,
  host_function,
  record,
  stream_wait,

  // Copies that may be staged, as may `copy`.
  upload,
  download,
  copy_2d,

  // These wait for the queue too, and their failure tells of a fault.
  context_wait,
  stream_call,
  stream_query,
  /// As `unknown`, but it is in order with only one stream.
  in_stream,
  /// As `in_stream`, or with no stream as `unknown`. It may record or wait for any event.
  uses_events,
  /// As `unknown`, but it only makes something new or edits a graph, so it is in order with no stream.
  creates,

  /// Gives one number, which changes only when a call below says so.
  query,
  device_query,
  limit_query,
  capture_query,
  event_create,
  event_query,
  event_synchronize,
  event_interval,
  event_destroy,
  stream_destroy,
  begin_capture,
  end_capture,
  set_function_attribute,
  set_kernel_attribute,

  // These undo what was learnt. Only a stream matters among their parameters.
  /// Of a kernel's shared memory. What was valid stays so.
  raises_limit,
  changes_occupancy,
  changes_memory,
  changes_kernels,
  /// Or may have: all that is known of the context is learnt again.
  ends_context,
  /// Sets state that a launch takes up, and a graph's node would not.
  bars_graphs,
  /// After it, braid cannot tell what is safe.
  bars_all,
};

inline bool is_queueable(Kind kind) { return kind >= Kind::launch && kind <= Kind::stream_wait; }
inline bool may_be_staged(Kind kind) { return kind == Kind::copy || (kind >= Kind::upload && kind <= Kind::copy_2d); }
inline bool leaves_work_alone(Kind kind) {
  return (kind >= Kind::query && kind <= Kind::event_create) || kind == Kind::event_destroy ||
         kind == Kind::set_function_attribute || kind == Kind::set_kernel_attribute;
}
/// Nothing is learnt from such a call, and nothing forgotten.
inline bool only_waits(Kind kind) {
  return (kind >= Kind::context_wait && kind <= Kind::creates) || kind == Kind::event_synchronize ||
         kind == Kind::event_interval || kind == Kind::unknown;
}
inline bool undoes_kernels(Kind kind) { return kind == Kind::changes_kernels || kind == Kind::ends_context; }
/// Those on shared memory and occupancy.
inline bool undoes_limits(Kind kind) {
  return undoes_kernels(kind) || kind == Kind::raises_limit || kind == Kind::changes_occupancy;
}

using Word = std::uintptr_t;
inline constexpr std::size_t register_words = 6;
using Registers = std::array<Word, register_words>;

/// A call's integers and pointers. The upper half of a 32-bit one is undefined.
struct Arguments {
  template <class T = Word>
  [[nodiscard]] T at(std::size_t index) const {
    const Word word = index < register_words ? registers[index] : stack[index - register_words];
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(word);
    } else {
      return static_cast<T>(word);
    }
  }

  const Registers& registers;
  const Word* stack;
};

inline constexpr std::uint8_t no_parameter = UINT8_MAX;

/// In place of a stream, for a call that is in order with all, or with none.
inline constexpr cu::Handle all_streams = 0;
inline constexpr cu::Handle no_stream = UINTPTR_MAX;

/// Where a function has the parameters that its kind leaves open.
struct Parameters {
  /// With none, work goes to the default stream.
  std::uint8_t stream = no_parameter;
  /// Work with any flag is not queued.
  std::uint8_t flags = no_parameter;
  std::uint8_t element_bytes = 1;
  /// For a query, those after the first: `i` for each of 32 bits, and `w` for 64.
  std::string_view inputs = {};
  std::uint8_t answer_bytes = sizeof(int);
};

/// One of the driver's functions. It lasts as long as the process.
struct Entry {
  /// The default stream is `legacy_stream` or `per_thread_stream`, never 0.
  [[nodiscard]] cu::Handle stream(cu::Handle given) const {
    if (given != 0) return given;
    return is_per_thread ? cu::per_thread_stream : cu::legacy_stream;
  }
  [[nodiscard]] cu::Handle stream(const Arguments& arguments) const {
    return stream(parameters.stream == no_parameter ? 0 : arguments.at(parameters.stream));
  }
  [[nodiscard]] cu::Handle stream_or_all(const Arguments& arguments) const {
    return parameters.stream == no_parameter ? all_streams : stream(arguments);
  }
  /// Only for a kind whose parameters are known.
  [[nodiscard]] cu::Result call(const Arguments& arguments) const;

  void* address = nullptr;
  /// Without its version.
  std::string name;
  Kind kind = Kind::unknown;
  Parameters parameters = {};
  bool is_per_thread = false;
};

/// The name is an exported one, or one given to `cuGetProcAddress`. It does not settle a function's parameters, so
/// those are known only if the address is that of a version that braid knows.
Entry classify(const Driver& driver, std::string_view name, void* address);

}  // namespace braid::shim
