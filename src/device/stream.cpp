#include <braid/error.hpp>
#include <braid/stream.hpp>
#include <span>
#include <utility>
#include <vector>

#include "device/blame.hpp"
#include "device/checks.hpp"
#include "device/core.hpp"
#include "device/region.hpp"
#include "device/stream_state.hpp"
#include "hardware/limits.hpp"

namespace braid {

using namespace detail;

namespace {

Ref<StreamState> stream_state(Device device, NativeStream stream, bool owned) {
  return make_ref<StreamState>(Core::state(device), stream, owned);
}

void keep_alive(const StreamState& stream, std::span<const Declared> accesses) {
  std::vector<Ref<Allocation>> owners;
  for (const Declared& access : accesses) {
    Allocation* owner = access.region.owner;
    if (owner != nullptr && owner->stream() != &stream) owners.emplace_back(owner);
  }
  stream.device().keep_for(stream.native(), std::move(owners));
}

NativeEvent event_for(const StreamState& stream, const Event& event) {
  const DeviceState& other = Core::state(event.device());
  if (&other != &stream.device() && !(other.is_gpu() && stream.device().is_gpu())) {
    throw UsageError{"the event belongs to another device"};
  }
  return event.native();
}

}  // namespace

NativeStream detail::default_stream(bool per_thread) noexcept {
  return per_thread ? per_thread_stream() : legacy_stream();
}

Stream::Stream(Device device, StreamOptions options)
    : state_(stream_state(device, Core::state(device).backend().create_stream(options), true)) {}

Stream Stream::legacy_default(Device device) { return borrow(device, legacy_stream()); }
Stream Stream::per_thread_default(Device device) { return borrow(device, per_thread_stream()); }
Stream Stream::borrow(Device device, CallerStream stream) { return Stream{stream_state(device, stream.native, false)}; }

Stream Stream::adopt(Device device, NativeStream stream) {
  if (stream == nullptr || stream == legacy_stream() || stream == per_thread_stream()) {
    throw UsageError{"Stream::adopt: a default stream cannot be owned; use Stream::borrow"};
  }
  return Stream{stream_state(device, stream, true)};
}

void Stream::submit(const CopyRequest& request, const std::source_location& where) const {
  as_call("Stream::copy", where, [&] {
    const CopyRequest copy = matched(request);
    if (is_empty(copy.from)) return;
    kind_of(state_->device(), copy.from);
    kind_of(state_->device(), copy.to);
    state_->backend().copy(native(), copy.from, copy.to);
    keep_alive(*state_, std::array{Declared{copy.from}, Declared{copy.to}});
  });
}

void Stream::submit(const Declared& to, unsigned char byte, const std::source_location& where) const {
  if (is_empty(to.region)) return;
  as_call("Stream::memset", where, [&] {
    require_device_access(kind_of(state_->device(), to.region), 1);
    state_->backend().fill(native(), to.region, &byte, 1);
    keep_alive(*state_, {&to, 1});
  });
}

void Stream::submit(const Launch& given, Declarations declared, const std::source_location& where) const {
  Launch launch = given;
  const Origin origin = prepare_launch(state_->backend(), launch, nullptr, where);
  const std::span accesses{declared.first, declared.count};
  as_step(origin, [&] {
    for (std::size_t i = 0; i < accesses.size(); ++i) {
      if (accesses[i].role != AccessRole::argument || is_empty(accesses[i].region)) continue;
      require_device_access(kind_of(state_->device(), accesses[i].region), i + 1);
    }
    if (hardware::is_empty(launch.shape.grid)) return;
    state_->backend().launch(native(), launch, origin);
    keep_alive(*state_, accesses);
  });
}

void Stream::call(Callback<> function, std::source_location where) const {
  as_call("Stream::call", where, [&] {
    if (!function) throw UsageError{"the function is empty"};
    state_->backend().call(native(), [function = std::move(function), failure = state_->failure(), where] {
      std::exception_ptr error = failure_of([&] { as_call("Stream::call", where, [&] { as_callable(function); }); });
      const std::scoped_lock lock{failure->mutex};
      if (!failure->error) failure->error = std::move(error);
    });
  });
}

void Stream::record(const Event& event) const { state_->backend().record(native(), event_for(*state_, event)); }
void Stream::wait(const Event& event) const { state_->backend().wait(native(), event_for(*state_, event)); }
bool Stream::query() const { return state_->backend().query(native()); }

void Stream::synchronize() const {
  state_->backend().synchronize(native());
  state_->device().release_finished(native());
  StreamState::Failure& failure = *state_->failure();
  const std::scoped_lock lock{failure.mutex};
  if (failure.error) std::rethrow_exception(std::exchange(failure.error, nullptr));
}

int Stream::priority() const { return state_->backend().priority(native()); }
Device Stream::device() const noexcept { return Core::wrap<Device>(state_->device()); }
NativeStream Stream::native() const noexcept { return state_->native(); }

}  // namespace braid
