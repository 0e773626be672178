#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "tool/run/abi.hpp"
#include "tool/run/symbol_table.hpp"

namespace braid::shim {

/// The real driver, and the calls that braid makes of it on its own account.
class Driver {
 public:
  /// The library stays open, and this lasts, as long as the process.
  explicit Driver(void* library) : library_(library) {}

  /// The driver's own function of that exported name, or null.
  [[nodiscard]] void* find(const char* name) const;
  /// Has the loader find other functions in the driver from now on, if the system allows it; `find` still gives its
  /// own. It may be called once, before any other use of the driver.
  void redirect(const Replacement& replacement);
  /// If not, calls may reach the driver that braid does not see.
  [[nodiscard]] bool is_redirected() const { return is_redirected_; }
  /// The calling thread's context, or 0.
  [[nodiscard]] cu::Handle context() const;
  /// Unlike a handle, it is never given out again. 0 if the driver does not say.
  [[nodiscard]] unsigned long long id_of(cu::Handle context) const;
  /// Whether a stream is in order with the legacy default stream, or may be.
  [[nodiscard]] bool is_blocking(cu::Handle stream) const;

 private:
  /// Converts to any pointer to a function.
  struct Found {
    template <class... Parameters>
    using Pointer = cu::Result (*)(Parameters...);
    template <class... Parameters>
    operator Pointer<Parameters...>() const {
      return reinterpret_cast<Pointer<Parameters...>>(address);
    }
    void* address;
  };
  Found need(const char* name);

  void* library_;
  std::unordered_map<std::string_view, void*> redirected_;
  bool is_redirected_ = false;

 public:
  /// The first of the functions below that an old driver lacks. If there is one, none of them may be called.
  const char* lacks = nullptr;

  cu::Result (*get_proc_address)(const char*, void**, int, std::uint64_t, int*) = need("cuGetProcAddress_v2");
  cu::Result (*current_context)(cu::Handle*) = need("cuCtxGetCurrent");
  cu::Result (*set_context)(cu::Handle) = need("cuCtxSetCurrent");
  cu::Result (*context_id)(cu::Handle, unsigned long long*) = need("cuCtxGetId");
  cu::Result (*context_flags)(unsigned*) = need("cuCtxGetFlags");
  cu::Result (*exchange_capture_mode)(int*) = need("cuThreadExchangeStreamCaptureMode");
  cu::Result (*stream_context)(cu::Handle, cu::Handle*) = need("cuStreamGetCtx");
  cu::Result (*stream_flags)(cu::Handle, unsigned*) = need("cuStreamGetFlags");
  cu::Result (*stream_is_capturing)(cu::Handle, int*) = need("cuStreamIsCapturing");
  cu::Result (*stream_synchronize)(cu::Handle) = need("cuStreamSynchronize");
  cu::Result (*parameter_info)(cu::Handle, std::size_t, std::size_t*, std::size_t*) = need("cuFuncGetParamInfo");
  cu::Result (*function_of_kernel)(cu::Handle*, cu::Handle) = need("cuKernelGetFunction");
  cu::Result (*function_name)(const char**, cu::Handle) = need("cuFuncGetName");
  cu::Result (*kernel_name)(const char**, cu::Handle) = need("cuKernelGetName");
  cu::Result (*function_attribute)(int*, cu::FunctionKey, cu::Handle) = need("cuFuncGetAttribute");
  cu::Result (*kernel_attribute)(int*, cu::FunctionKey, cu::Handle, int) = need("cuKernelGetAttribute");
  cu::Result (*launch)(cu::Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, cu::Handle,
                       void**, void**) = need("cuLaunchKernel");
  cu::Result (*launch_with_attributes)(const cu::LaunchConfig*, cu::Handle, void**, void**) = need("cuLaunchKernelEx");
  cu::Result (*pointer_attributes)(unsigned, const cu::PointerKey*, void**,
                                   cu::Address) = need("cuPointerGetAttributes");
  cu::Result (*address_range)(cu::Address*, std::size_t*, cu::Address) = need("cuMemGetAddressRange_v2");
  cu::Result (*pin)(void*, std::size_t, unsigned) = need("cuMemHostRegister_v2");
  cu::Result (*upload)(cu::Address, const void*, std::size_t, cu::Handle) = need("cuMemcpyHtoDAsync_v2");
  cu::Result (*download)(void*, cu::Address, std::size_t, cu::Handle) = need("cuMemcpyDtoHAsync_v2");
  cu::Result (*copy_2d)(const cu::Copy2D*, cu::Handle) = need("cuMemcpy2DAsync_v2");
  cu::Result (*event_create)(cu::Handle*, unsigned) = need("cuEventCreate");
  cu::Result (*event_record)(cu::Handle, cu::Handle) = need("cuEventRecord");
  cu::Result (*event_synchronize)(cu::Handle) = need("cuEventSynchronize");
  cu::Result (*event_destroy)(cu::Handle) = need("cuEventDestroy_v2");
  cu::Result (*graph_create)(cu::Handle*, unsigned) = need("cuGraphCreate");
  cu::Result (*graph_add_kernel)(cu::Handle*, cu::Handle, const cu::Handle*, std::size_t,
                                 const cu::KernelNode*) = need("cuGraphAddKernelNode_v2");
  cu::Result (*graph_instantiate)(cu::Handle*, cu::Handle, unsigned long long) = need("cuGraphInstantiateWithFlags");
  cu::Result (*graph_patch)(cu::Handle, cu::Handle, const cu::KernelNode*) = need("cuGraphExecKernelNodeSetParams_v2");
  cu::Result (*graph_launch)(cu::Handle, cu::Handle) = need("cuGraphLaunch");
  cu::Result (*executable_destroy)(cu::Handle) = need("cuGraphExecDestroy");
  cu::Result (*graph_destroy)(cu::Handle) = need("cuGraphDestroy");
};

}  // namespace braid::shim
