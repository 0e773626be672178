// CUDA's runtime and CUPTI in one library, for running the injected library with no GPU. Calls do no work, but load
// that library, and give it callbacks and activity records as far as it has asked for them. The calls' names and
// numbers are the real CUPTI's.
#include <cupti.h>
#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr CUpti_CallbackId max_id = 2048;
constexpr auto runtime = CUPTI_CB_DOMAIN_RUNTIME_API;
constexpr auto driver = CUPTI_CB_DOMAIN_DRIVER_API;

struct State {
  CUpti_CallbackFunc callback = nullptr;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::atomic<bool> kinds[CUPTI_ACTIVITY_KIND_COUNT] = {};
  std::atomic<bool> watched[CUPTI_CB_DOMAIN_SIZE][max_id] = {};
  std::atomic<bool> recorded[CUPTI_CB_DOMAIN_SIZE][max_id] = {};
  std::atomic<std::uint32_t> correlation = 0;
  std::atomic<bool> has_context = false;
  std::atomic<int> context_waits = 0;
  std::mutex mutex;
  std::vector<CUpti_ActivityAPI> records;
};
State& state = *new State;

std::uint64_t now() { return std::chrono::nanoseconds{std::chrono::system_clock::now().time_since_epoch()}.count(); }

using Ids = std::map<std::string, CUpti_CallbackId, std::less<>>;

const Ids& initialize() {
  if (const char* library = std::getenv("CUDA_INJECTION64_PATH"))
    reinterpret_cast<int (*)()>(dlsym(dlopen(library, RTLD_NOW), "InitializeInjection"))();
  state.has_context = true;
  const CUpti_ResourceData context = {};
  if (state.watched[CUPTI_CB_DOMAIN_RESOURCE][CUPTI_CBID_RESOURCE_CONTEXT_CREATED])
    state.callback(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, &context);
  Ids& ids = *new Ids;
  for (const auto domain : {runtime, driver}) {
    for (CUpti_CallbackId id = 1; id < max_id; ++id) {
      const char* name = nullptr;
      if (cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS) ids[{name, std::strcspn(name, "_")}] = id;
    }
  }
  return ids;
}

const Ids& ids() {
  static const Ids& all = initialize();
  return all;
}

void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_CallbackData data, CUpti_ApiCallbackSite site) {
  CUresult result = CUDA_SUCCESS;
  data.callbackSite = site;
  data.functionReturnValue = &result;
  if (state.watched[domain][id]) state.callback(nullptr, domain, id, &data);
}

/// The runtime's calls may make one of the driver's, which has callbacks but no record.
cudaError_t call(std::string_view name, const void* kernel = nullptr, std::string_view nested = {}) {
  const auto domain = name.starts_with("cuda") ? runtime : driver;
  const CUpti_CallbackId id = ids().find(name)->second;
  const cuGraphLaunch_params parameters = {};
  CUpti_CallbackData data = {};
  data.correlationId = ++state.correlation;
  data.symbolName = static_cast<const char*>(kernel);
  data.functionParams = &parameters;
  CUpti_ActivityAPI record = {};
  record.kind = domain == runtime ? CUPTI_ACTIVITY_KIND_RUNTIME : CUPTI_ACTIVITY_KIND_DRIVER;
  record.cbid = id;
  record.correlationId = data.correlationId;
  record.start = now();
  call_back(domain, id, data, CUPTI_API_ENTER);
  for (const auto site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    if (!nested.empty()) call_back(driver, ids().find(nested)->second, data, site);
  }
  call_back(domain, id, data, CUPTI_API_EXIT);
  record.end = now();
  const std::lock_guard lock{state.mutex};
  if (state.recorded[domain][id]) state.records.push_back(record);
  return cudaSuccess;
}

CUptiResult turn(CUpti_ActivityKind kind, bool on) {
  state.kinds[kind] = on;
  if (kind != CUPTI_ACTIVITY_KIND_RUNTIME && kind != CUPTI_ACTIVITY_KIND_DRIVER) return CUPTI_SUCCESS;
  for (auto& flag : state.recorded[kind == CUPTI_ACTIVITY_KIND_RUNTIME ? runtime : driver]) flag = on;
  return CUPTI_SUCCESS;
}

template <class Result, class Value>
auto give(Result* result, Value value) {
  *result = value;
  return CUPTI_SUCCESS;
}

template <class Result, class Value>
cudaError_t answer(Result* result, Value value) {
  *result = value;
  return cudaSuccess;
}

CUptiResult set(std::atomic<bool>& flag, bool on) { return give(&flag, on); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

// For tests.
void stand_in_call(const char* name) { call(name); }
bool stand_in_records(const char* name) {
  const CUpti_CallbackId id = ids().find(name)->second;
  return state.recorded[std::string_view{name}.starts_with("cuda") ? runtime : driver][id];
}
bool stand_in_traces_kernels() { return !ids().empty() && state.kinds[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL]; }

int stand_in_context_waits() { return state.context_waits; }

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  static void* const cupti = dlopen(BRAID_REAL_CUPTI, RTLD_LAZY | RTLD_DEEPBIND);
  // With a null handle, dlsym would find this function, which would call itself for ever.
  if (cupti == nullptr) throw std::runtime_error{"cannot load " BRAID_REAL_CUPTI};
  static const auto real = reinterpret_cast<decltype(&cuptiGetCallbackName)>(dlsym(cupti, "cuptiGetCallbackName"));
  return real(domain, id, name);
}
CUptiResult cuptiGetResultString(CUptiResult, const char** text) { return give(text, "an error"); }
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback, void*) {
  if (state.callback) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  *subscriber = reinterpret_cast<CUpti_SubscriberHandle>(&state);
  return give(&state.callback, callback);
}
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) {
  state.watched[CUPTI_CB_DOMAIN_RESOURCE][CUPTI_CBID_RESOURCE_CONTEXT_CREATED] = false;
  return give(&state.callback, nullptr);
}
CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return set(state.watched[domain][id], on != 0);
}
CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType) { return CUPTI_SUCCESS; }
CUptiResult cuptiGetTimestamp(uint64_t* time) { return give(time, now()); }
CUptiResult cuptiGetContextId(CUcontext, uint32_t* id) { return give(id, 1); }
CUptiResult cuptiGetDeviceId(CUcontext, uint32_t* id) { return give(id, 0); }
CUptiResult cuptiGetStreamIdEx(CUcontext, CUstream, uint8_t, uint32_t* id) { return give(id, 7); }
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  state.request = request;
  return give(&state.complete, complete);
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { return turn(kind, true); }
CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind) { return turn(kind, true); }
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { return turn(kind, false); }
CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId id, uint8_t on) {
  return set(state.recorded[runtime][id], on != 0);
}
CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId id, uint8_t on) {
  return set(state.recorded[driver][id], on != 0);
}
CUptiResult cuptiActivityFlushAll(uint32_t) {
  std::vector<CUpti_ActivityAPI> records;
  {
    const std::lock_guard lock{state.mutex};
    records.swap(state.records);
  }
  for (std::size_t done = 0, count = 0; done < records.size(); done += count) {
    std::uint8_t* buffer = nullptr;
    std::size_t bytes = 0;
    state.request(&buffer, &bytes, &count);
    count = std::min(bytes / sizeof records[0], records.size() - done);
    std::memcpy(buffer, &records[done], count * sizeof records[0]);
    state.complete(nullptr, 0, buffer, bytes, count * sizeof records[0]);
  }
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t bytes, CUpti_Activity** record) {
  uint8_t* next = *record ? reinterpret_cast<uint8_t*>(*record) + sizeof(CUpti_ActivityAPI) : buffer;
  return next < buffer + bytes ? give(record, reinterpret_cast<CUpti_Activity*>(next)) : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* count) { return give(count, 0); }
int InitializeInjectionNvtx2(void*) { return 1; }

// What a recording of one block asks the driver, where this library is given the driver's name too.
CUresult cuDriverGetVersion(int* version) {
  const char* given = std::getenv("STAND_IN_DRIVER_VERSION");
  *version = given ? std::atoi(given) : CUDA_VERSION;
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int* count) {
  *count = 1;
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned*, int* is_active) {
  *is_active = state.has_context ? 1 : 0;
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice) { return CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext*) { return CUDA_SUCCESS; }
CUresult cuCtxSynchronize() {
  call("cuCtxSynchronize");
  ++state.context_waits;
  return CUDA_SUCCESS;
}

// What nvcc's code and Thrust need.
void** __cudaRegisterFatBinary(void*) { return nullptr; }
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaRegisterFunction() {}
void __cudaRegisterVar() {}
char __cudaInitModule() { return 1; }
int __cudaPushCallConfiguration() { return 0; }
int __cudaPopCallConfiguration() { return 0; }
cudaError_t __cudaGetKernel(const void** kernel, const void* function) { return answer(kernel, function); }
cudaError_t __cudaLaunchKernel(const void* kernel) { return call("cudaLaunchKernel", kernel, "cuLaunchKernel"); }
cudaError_t cudaLaunchKernel(const void* kernel, dim3, dim3, void**, size_t, cudaStream_t) {
  return __cudaLaunchKernel(kernel);
}
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t*, const void* kernel, void**) {
  return __cudaLaunchKernel(kernel);
}
cudaError_t cudaMalloc(void** memory, size_t) {
  *memory = &state;
  return call("cudaMalloc", nullptr, "cuMemAlloc");
}
cudaError_t cudaFree(void*) { return call("cudaFree", nullptr, "cuMemFree"); }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return call("cudaStreamSynchronize"); }
cudaError_t cudaDeviceSynchronize() { return call("cudaDeviceSynchronize"); }
cudaError_t cudaGetLastError() { return call("cudaGetLastError"); }
cudaError_t cudaPeekAtLastError() { return call("cudaPeekAtLastError"); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaSetDevice(int) { return cudaSuccess; }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) { return answer(value, 1024); }
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  return answer(&attributes->ptxVersion, 90);
}
const char* cudaGetErrorName(cudaError_t) { return ""; }
const char* cudaGetErrorString(cudaError_t) { return ""; }
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
