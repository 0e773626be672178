// Entry points, contexts, streams and events.
#include "tool/run/stand_in/state.hpp"

namespace braid::test::stand_in {

// NOLINTBEGIN(readability-identifier-naming)
extern "C" Controls* stand_in_controls() { return &state; }

/// As the real one, it has a version of a function for each release that changed it, and some for per-thread streams.
extern "C" Result cuGetProcAddress_v2(const char* name, void** found, int release, std::uint64_t flags,
                                      int* /*status*/) {
  *found = nullptr;
  for (const char* suffix : {release >= 99000 ? "_v9" : "_v2", "_v2", ""}) {
    for (const char* stream : {flags == cu::per_thread_entry ? "_ptsz" : "", ""}) {
      const auto entry = state.entries.find(std::string{name} + suffix + stream);
      if (*found == nullptr && entry != state.entries.end()) *found = entry->second;
    }
  }
  return success;
}

extern "C" Result cuCtxGetCurrent(Handle* current) {
  state.context_queries.fetch_add(1, std::memory_order_relaxed);
  return give(current, context);
}
DRIVER_ENTRY(cuGetProcAddress_v2)
DRIVER_ENTRY(cuCtxGetCurrent)
DRIVER_CALL(cuInit, (unsigned), { return success; })
DRIVER_CALL(cuDeviceGetAttribute, (int* value, int key, int device), { return give(value, key + (1000 * device)); })
DRIVER_CALL(cuDevicePrimaryCtxRetain, (Handle * made, int device), {
  is_programs = true;
  return give(made, 100 + device);
})
DRIVER_CALL(cuDevicePrimaryCtxReset_v2, (int), {
  state.streams = {};
  state.events = {};
  state.functions = {};
  state.executables = {};
  state.allocations = {};
  state.sticky = success;
  ++state.resets;
  return success;
})
DRIVER_CALL(cuCtxSetFlags, (unsigned flags), { return give(&state.context_flags, flags); })
DRIVER_CALL(cuCtxGetFlags, (unsigned* flags), { return give(flags, state.context_flags); })
DRIVER_CALL(cuCtxGetLimit, (std::size_t* value, int key), { return give(value, (std::size_t{1} << 40U) + key); })
DRIVER_CALL(cuLogsCurrent, (unsigned* position, unsigned), { return give(position, 0); })
DRIVER_CALL(cuDevicePrimaryCtxRelease_v2, (int), { return success; })
DRIVER_CALL(cuGetExportTable, (const void** table, const void*), { return give(table, &state); })
DRIVER_CALL(cuThreadExchangeStreamCaptureMode, (int* mode), { return give(mode, std::exchange(capture_mode, *mode)); })
DRIVER_CALL(cuCtxSetCurrent, (Handle current), { return give(&context, current); })
DRIVER_CALL(cuCtxSynchronize, (), { return success; })
DRIVER_CALL(cuCtxGetId, (Handle of, unsigned long long* id), { return give(id, of + (1000 * state.resets)); })

DRIVER_CALL(cuStreamCreate, (Handle * made, unsigned flags),
            { return give(made, add(state.streams, {context, flags})); })
DRIVER_CALL(cuStreamGetFlags, (Handle stream, unsigned* flags), { return give(flags, state.stream(stream)->flags); })
DRIVER_CALL(cuStreamDestroy_v2, (Handle stream), { return erase(state.streams, stream); })
DRIVER_CALL(cuStreamGetCtx, (Handle stream, Handle* owner),
            { return give(owner, stream > cu::per_thread_stream ? state.streams.at(stream).context : context); })
DRIVER_CALL(cuStreamSynchronize, (Handle stream),
            { return state.stream(stream) != nullptr ? success : invalid_handle; })
DRIVER_CALL(cuLaunchHostFunc, (Handle stream, void (*function)(void*), void* data), {
  Stream* in = state.stream(stream);
  if (in == nullptr) return invalid_handle;
  if (function == nullptr) return cu::invalid_value;
  function(data);
  return give(&in->digest, mix(in->digest, 1));
})
DRIVER_CALL(cuStreamAddCallback, (Handle, void*, void*, unsigned), { return success; })
DRIVER_CALL(cuStreamQuery, (Handle), { return success; })
DRIVER_CALL(cuStreamSetAttribute, (Handle, int, const void*), { return success; })
DRIVER_CALL(cuStreamIsCapturing, (Handle stream, int* status),
            { return give(status, state.stream(stream)->capture != 0); })
DRIVER_CALL(cuStreamBeginCapture_v2, (Handle stream, int mode), {
  state.stream(stream)->capture_mode = mode;
  return give(&state.stream(stream)->capture, add(state.graphs, {}));
})
DRIVER_CALL(cuStreamBeginCapture_v9, (int, Handle stream),
            { return give(&state.stream(stream)->capture, add(state.graphs, {})); })
DRIVER_CALL(cuStreamEndCapture, (Handle stream, Handle* graph), {
  *graph = std::exchange(state.stream(stream)->capture, 0);
  return std::exchange(state.stream(stream)->is_invalidated, false) ? capture_invalidated : success;
})

DRIVER_CALL(cuEventCreate, (Handle * made, unsigned), { return give(made, add(state.events, {})); })
DRIVER_CALL(cuEventDestroy_v2, (Handle event), { return erase(state.events, event); })
DRIVER_CALL(cuEventQuery, (Handle event), { return state.events.contains(event) ? success : invalid_handle; })
DRIVER_CALL(cuEventSynchronize, (Handle event), { return state.events.contains(event) ? success : invalid_handle; })
DRIVER_CALL(cuEventElapsedTime, (float* ms, Handle, Handle), { return give(ms, 0); })
DRIVER_CALL(cuCtxRecordEvent, (Handle, Handle), { return success; })
DRIVER_CALL(cuEventRecord, (Handle event, Handle stream), {
  Stream* in = state.stream(stream);
  if (in == nullptr || !state.events.contains(event)) return invalid_handle;
  return give(&state.events[event], Event{in->digest, in->capture != 0});
})
DRIVER_CALL(cuStreamWaitEvent, (Handle stream, Handle event, unsigned), {
  Stream* in = state.stream(stream);
  if (in == nullptr || !state.events.contains(event)) return invalid_handle;
  return state.events[event].is_captured ? captured_event
                                         : give(&in->digest, mix(in->digest, state.events[event].digest));
})

/// Newer than braid. It gives a number that depends on every argument, and on a stream's work so far.
DRIVER_CALL(cuFutureCall,
            (std::uint64_t* sum, Handle stream, float a, int b, int c, int d, int e, double f, int g, int h), {
              return give(sum,
                          state.stream(stream)->digest + static_cast<std::uint64_t>(a + f) + b + c + d + e + g + h);
            })
// NOLINTEND(readability-identifier-naming)

}  // namespace braid::test::stand_in
