#include "tool/run/calls.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

namespace braid::shim {
namespace {

/// One version of a function.
struct Version {
  std::string_view name;
  /// Of its exported name, and the CUDA release that brought it.
  std::string_view suffix;
  int release;
  Kind kind;
  Parameters parameters = {};
};

constexpr auto versions = std::to_array<Version>({
    {"cuGetProcAddress", "", 11030, Kind::finds_entry},
    {"cuGetProcAddress", "_v2", 12000, Kind::finds_entry},
    {"cuLaunchKernel", "", 7000, Kind::launch, {.stream = 8}},
    {"cuLaunchKernelEx", "", 11060, Kind::launch_with_attributes},
    {"cuMemsetD8", "_v2", 7000, Kind::memset},
    {"cuMemsetD16", "_v2", 7000, Kind::memset, {.element_bytes = 2}},
    {"cuMemsetD32", "_v2", 7000, Kind::memset, {.element_bytes = 4}},
    {"cuMemsetD8Async", "", 7000, Kind::memset, {.stream = 3}},
    {"cuMemsetD16Async", "", 7000, Kind::memset, {.stream = 3, .element_bytes = 2}},
    {"cuMemsetD32Async", "", 7000, Kind::memset, {.stream = 3, .element_bytes = 4}},
    {"cuMemcpy", "", 7000, Kind::copy},
    {"cuMemcpyAsync", "", 7000, Kind::copy, {.stream = 3}},
    {"cuMemcpyDtoD", "_v2", 7000, Kind::copy_on_device},
    {"cuMemcpyDtoDAsync", "_v2", 7000, Kind::copy_on_device, {.stream = 3}},
    {"cuMemcpyHtoD", "_v2", 7000, Kind::upload},
    {"cuMemcpyHtoDAsync", "_v2", 7000, Kind::upload, {.stream = 3}},
    {"cuMemcpyDtoH", "_v2", 7000, Kind::download},
    {"cuMemcpyDtoHAsync", "_v2", 7000, Kind::download, {.stream = 3}},
    {"cuMemcpy2D", "_v2", 7000, Kind::copy_2d},
    {"cuMemcpy2DUnaligned", "_v2", 7000, Kind::copy_2d},
    {"cuMemcpy2DAsync", "_v2", 7000, Kind::copy_2d, {.stream = 1}},
    {"cuLaunchHostFunc", "", 10000, Kind::host_function, {.stream = 0}},
    {"cuEventRecord", "", 7000, Kind::record, {.stream = 1}},
    {"cuEventRecordWithFlags", "", 11010, Kind::record, {.stream = 1, .flags = 2}},
    {"cuStreamWaitEvent", "", 7000, Kind::stream_wait, {.stream = 0, .flags = 2}},
    {"cuCtxSynchronize", "", 7000, Kind::context_wait},
    {"cuCtxSynchronize", "_v2", 13000, Kind::context_wait},
    {"cuStreamSynchronize", "", 7000, Kind::stream_call, {.stream = 0}},
    {"cuStreamQuery", "", 7000, Kind::stream_query, {.stream = 0}},
    {"cuStreamWriteValue32", "", 8000, Kind::stream_call, {.stream = 0}},
    {"cuStreamWriteValue32", "_v2", 11070, Kind::stream_call, {.stream = 0}},
    {"cuStreamWriteValue64", "", 9000, Kind::stream_call, {.stream = 0}},
    {"cuStreamWriteValue64", "_v2", 11070, Kind::stream_call, {.stream = 0}},
    {"cuStreamWaitValue32", "_v2", 11070, Kind::in_stream, {.stream = 0}},
    {"cuStreamWaitValue64", "_v2", 11070, Kind::in_stream, {.stream = 0}},
    {"cuStreamBatchMemOp", "_v2", 11070, Kind::in_stream, {.stream = 0}},
    {"cuStreamAddCallback", "", 7000, Kind::in_stream, {.stream = 0}},
    {"cuLaunchCooperativeKernel", "", 9000, Kind::in_stream, {.stream = 8}},
    {"cuMemAllocAsync", "", 11020, Kind::in_stream, {.stream = 2}},
    {"cuMemAllocFromPoolAsync", "", 11020, Kind::in_stream, {.stream = 3}},
    {"cuMemFreeAsync", "", 11020, Kind::changes_memory, {.stream = 1}},
    {"cuMemcpy3DAsync", "_v2", 7000, Kind::in_stream, {.stream = 1}},
    {"cuMemsetD2D8Async", "", 7000, Kind::in_stream, {.stream = 5}},
    {"cuMemsetD2D16Async", "", 7000, Kind::in_stream, {.stream = 5}},
    {"cuMemsetD2D32Async", "", 7000, Kind::in_stream, {.stream = 5}},
    {"cuMemPrefetchAsync", "", 8000, Kind::in_stream, {.stream = 3}},
    {"cuMemPrefetchAsync", "_v2", 12020, Kind::in_stream, {.stream = 4}},
    {"cuGraphUpload", "", 11010, Kind::in_stream, {.stream = 1}},
    {"cuGraphLaunch", "", 10000, Kind::uses_events, {.stream = 1}},
    {"cuEventSynchronize", "", 7000, Kind::event_synchronize},
    {"cuEventElapsedTime", "", 7000, Kind::event_interval},
    {"cuEventElapsedTime", "_v2", 12080, Kind::event_interval},
    {"cuDeviceGetAttribute", "", 7000, Kind::device_query, {.inputs = "ii"}},
    {"cuCtxGetLimit", "", 7000, Kind::limit_query, {.inputs = "i", .answer_bytes = 8}},
    {"cuKernelGetFunction", "", 12000, Kind::query, {.inputs = "w", .answer_bytes = 8}},
    {"cuFuncGetAttribute", "", 7000, Kind::query, {.inputs = "iw"}},
    {"cuKernelGetAttribute", "", 12000, Kind::query, {.inputs = "iwi"}},
    {"cuOccupancyMaxActiveBlocksPerMultiprocessor", "", 7000, Kind::query, {.inputs = "wiw"}},
    {"cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", "", 7000, Kind::query, {.inputs = "wiwi"}},
    {"cuStreamIsCapturing", "", 10000, Kind::capture_query, {.stream = 0}},
    {"cuStreamGetCaptureInfo", "", 10010, Kind::capture_query, {.stream = 0}},
    {"cuStreamGetCaptureInfo", "_v2", 11030, Kind::capture_query, {.stream = 0}},
    {"cuStreamGetCaptureInfo", "_v3", 12030, Kind::capture_query, {.stream = 0}},
    {"cuEventCreate", "", 7000, Kind::event_create},
    {"cuEventQuery", "", 7000, Kind::event_query},
    {"cuEventDestroy", "", 2000, Kind::event_destroy},
    {"cuEventDestroy", "_v2", 7000, Kind::event_destroy},
    {"cuStreamDestroy", "", 2000, Kind::stream_destroy, {.stream = 0}},
    {"cuStreamDestroy", "_v2", 7000, Kind::stream_destroy, {.stream = 0}},
    {"cuStreamBeginCapture", "", 10000, Kind::begin_capture, {.stream = 0}},
    {"cuStreamBeginCapture", "_v2", 10010, Kind::begin_capture, {.stream = 0}},
    {"cuStreamBeginCaptureToGraph", "", 12030, Kind::begin_capture, {.stream = 0}},
    {"cuStreamEndCapture", "", 10000, Kind::end_capture, {.stream = 0}},
    {"cuFuncSetAttribute", "", 9000, Kind::set_function_attribute, {.inputs = "ii"}},
    {"cuKernelSetAttribute", "", 12000, Kind::set_kernel_attribute, {.inputs = "iwi"}},
});

/// For any other function or version. A `*` stands for any ending.
Kind kind_by_name(std::string_view name) {
  const auto is_among = [&](std::initializer_list<std::string_view> patterns) {
    return std::ranges::any_of(patterns, [&](std::string_view pattern) {
      return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
    });
  };
  // The runtime checks the addresses in export tables, and a debugger's names are mostly of variables.
  if (is_among({"cuInit", "cuDriverGetVersion", "cuGetErrorName", "cuGetErrorString", "cuGetExportTable",
                "cuThreadExchangeStreamCaptureMode", "cuTensorMap*", "cuLogs*", "cudbg*"}) ||
      is_among({"cuDeviceGet", "cuDeviceGetCount", "cuDeviceGetName", "cuDeviceGetUuid", "cuDeviceTotalMem",
                "cuDeviceCanAccessPeer", "cuDevicePrimaryCtxGetState", "cuDevicePrimaryCtxRetain"}) ||
      is_among({"cuCtxGet*", "cuCtxSetCurrent", "cuCtxPushCurrent", "cuCtxPopCurrent"}) ||
      is_among({"cuPointerGetAttribute*", "cuMemGetAddressRange", "cuMemHostGetDevicePointer", "cuMemHostGetFlags"}) ||
      is_among({"cuStreamCreate*", "cuStreamGetFlags", "cuStreamGetPriority", "cuStreamGetId", "cuStreamGetCtx",
                "cuStreamGetGreenCtx", "cuStreamGetDevice", "cuStreamGetAttribute"}) ||
      is_among({"cuFuncGet*", "cuKernelGet*", "cuLibraryGetKernel", "cuModuleGetFunction", "cuOccupancy*"}))
    return Kind::independent;
  if (is_among({"cuMemAlloc", "cuMemAllocPitch", "cuMemAllocManaged", "cuMemAllocHost", "cuMemHostAlloc",
                "cuMemHostRegister", "cuMemCreate", "cuMemAddressReserve", "cuMemMap", "cuMemGetInfo", "cuModuleLoad*",
                "cuLibraryLoad*"}) ||
      is_among({"cuGraphCreate", "cuGraphClone", "cuGraphDestroy", "cuGraphAdd*", "cuGraphGet*", "cuGraphNode*",
                "cuGraphKernelNode*", "cuGraphInstantiate*", "cuGraphExec*"}) ||
      // A communication library's own thread makes these for a peer that its kernels may be waiting for.
      is_among({"cuMemExportToShareableHandle", "cuMemImportFromShareableHandle", "cuMemRetainAllocationHandle",
                "cuMemGetAllocation*", "cuIpcGetMemHandle", "cuIpcOpenMemHandle"}))
    return Kind::creates;
  if (is_among({"cuCtxRecordEvent", "cuGreenCtxRecordEvent", "cuGraphLaunch"})) return Kind::uses_events;
  if (is_among({"cuFuncSetCacheConfig", "cuKernelSetCacheConfig", "cuCtxSetCacheConfig"}))
    return Kind::changes_occupancy;
  if (is_among({"cuMemFree", "cuMemFreeAsync", "cuMemUnmap", "cuMemSetAccess", "cuMemPoolDestroy", "cuMemPoolSetAccess",
                "cuIpcCloseMemHandle", "cuPointerSetAttribute", "cuGraphicsUnmapResources", "cuDestroyExternalMemory"}))
    return Kind::changes_memory;
  if (is_among({"cuModuleUnload", "cuLibraryUnload", "cuCtxSetLimit", "cuFuncSetAttribute", "cuKernelSetAttribute"}))
    return Kind::changes_kernels;
  if (is_among({"cuCtxDestroy", "cuCtxDetach", "cuDevicePrimaryCtxRe*", "cuGreenCtxDestroy", "cuStreamDestroy",
                "cuCtxSetFlags", "cuDevicePrimaryCtxSetFlags"}))
    return Kind::ends_context;
  if (is_among({"cuStreamSetAttribute", "cuStreamCopyAttributes", "cuTexRefSet*", "cuSurfRefSet*"}))
    return Kind::bars_graphs;
  if (is_among({"cuStreamBegin*", "cuGetProcAddress", "cuEventDestroy", "cuCheckpointProcess*"})) return Kind::bars_all;
  return Kind::unknown;
}

bool is_address_of(const Driver& driver, const Version& version, bool per_thread, const void* address) {
  const std::string name{version.name};
  const std::string exported = name + std::string{version.suffix};
  if (per_thread
          ? driver.find((exported + "_ptsz").c_str()) == address || driver.find((exported + "_ptds").c_str()) == address
          : driver.find(exported.c_str()) == address)
    return true;
  void* found = nullptr;
  const std::uint64_t flags = per_thread ? cu::per_thread_entry : cu::legacy_entry;
  return driver.get_proc_address != nullptr &&
         driver.get_proc_address(name.c_str(), &found, version.release, flags, nullptr) == cu::success &&
         found == address;
}

}  // namespace

cu::Result Entry::call(const Arguments& arguments) const {
  const auto with = [&]<std::size_t... index>(std::index_sequence<index...>) {
    return reinterpret_cast<cu::Result (*)(decltype(arguments.at(index))...)>(address)(arguments.at(index)...);
  };
  return kind == Kind::launch ? with(std::make_index_sequence<11>{}) : with(std::make_index_sequence<register_words>{});
}

Entry classify(const Driver& driver, std::string_view name, void* address) {
  name = name.substr(0, name.find('_'));
  for (const bool per_thread : {false, true}) {
    for (const Version& version : versions) {
      if (version.name == name && is_address_of(driver, version, per_thread, address))
        return {address, std::string{name}, version.kind, version.parameters, per_thread};
    }
  }
  return {address, std::string{name}, kind_by_name(name)};
}

}  // namespace braid::shim
