// Modules, launches and graphs.
#include <algorithm>
#include <cstring>

#include "tool/run/stand_in/state.hpp"

namespace braid::test::stand_in {
namespace {

Result resolve(Handle& function, const std::string& call) {
  if (function >= kernel_offset) {
    const Result answer = state.answers_to_kernels.try_emplace(call, invalid_handle).first->second;
    if (answer != success) return answer;
    function -= kernel_offset;
  }
  return state.functions.contains(function) ? success : invalid_handle;
}

Result read_arguments(Launch& launch, void** parameters, void** extra) {
  if (launch.function >= kernel_offset) launch.function -= kernel_offset;
  if (!state.functions.contains(launch.function)) return invalid_handle;
  const Function& function = state.functions[launch.function];
  if (std::ranges::count(launch.grid, 0) != 0 || launch.grid[1] > cu::max_grid[1] || launch.block[0] > 1024 ||
      launch.shared_bytes > static_cast<unsigned>(function.max_shared_bytes) ||
      (function.name == "in_pairs" && launch.grid[0] % 2 != 0))
    return cu::invalid_value;
  for (const auto& [offset, bytes] : function.parameters) {
    if (parameters == nullptr && extra == nullptr) return cu::invalid_value;
    launch.arguments.resize(offset + bytes);
    const void* value = extra != nullptr ? static_cast<char*>(extra[1]) + offset : *parameters++;
    std::memcpy(&launch.arguments[offset], value, bytes);
  }
  return success;
}

/// As the kernels in `module.hpp` do.
void execute(const Launch& launch, Stream& in) {
  const auto argument = [&]<class T>(std::size_t offset, T value) {
    std::memcpy(&value, &launch.arguments[offset], sizeof value);
    return value;
  };
  const std::string& name = state.functions.at(launch.function).name;
  in.digest = mix(mix(in.digest, launch.attributes), launch.grid[0]);
  if (launch.arguments.empty()) return;
  auto* out = reinterpret_cast<unsigned*>(argument(0, Address{}));
  if (name == "wide") {
    const Wide wide = argument(8, Wide{});
    *out = (*out * 31) + wide.words.front() + wide.words.back();
  } else {
    const auto* from = reinterpret_cast<const unsigned*>(argument(8, Address{}));
    const std::uint64_t salt = argument(24, std::uint64_t{});
    const auto added = static_cast<unsigned>(argument(16, std::uint8_t{}) + salt + (salt >> 32U) + launch.shared_bytes);
    for (unsigned i = 0; i < launch.grid[0] * launch.block[0]; ++i) out[i] = (from[i] * 1664525) + added;
  }
  in.digest = mix(in.digest, *out);
}

Result submit(Launch launch, Handle handle, void** parameters, void** extra) {
  Stream* in = state.stream(handle);
  if (in == nullptr) return context == 0 ? invalid_context : invalid_handle;
  if (const Result result = read_arguments(launch, parameters, extra); result != success) return result;
  in->capture != 0 ? state.graphs[in->capture].push_back(launch) : execute(launch, *in);
  return success;
}

Result patch(Launch& node, const cu::KernelNode& given) {
  Launch launch{given.function, given.grid, given.block, given.shared_bytes};
  if (given.function >= kernel_offset) return invalid_handle;
  const Result result = read_arguments(launch, given.parameters, given.extra);
  // Some real ones crash on such a node.
  if (launch.arguments.size() > 4096) std::abort();
  if (result == success) node = launch;
  return result;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
DRIVER_CALL(cuModuleLoadData, (Handle * made, const void*), { return give(made, add(state.modules, true)); })
DRIVER_CALL(cuModuleUnload, (Handle module), {
  std::erase_if(state.functions, [&](const auto& each) { return each.second.module == module; });
  return erase(state.modules, module);
})
DRIVER_CALL(cuModuleGetFunction, (Handle * made, Handle module, const char* name), {
  Function function{name, {}, module};
  if (function.name == "stir") function.parameters = {{0, 8}, {8, 8}, {16, 1}, {24, 8}};
  if (function.name == "wide") function.parameters = {{0, 8}, {8, sizeof(Wide)}};
  return give(made, add(state.functions, function));
})
DRIVER_CALL(cuLibraryLoadData, (Handle * made, const void*), { return give(made, add(state.modules, true)); })
extern "C" Result cuLibraryUnload(Handle library) { return cuModuleUnload(library); }
extern "C" Result cuLibraryGetKernel(Handle* made, Handle library, const char* name) {
  const Result result = cuModuleGetFunction(made, library, name);
  *made += kernel_offset;
  return result;
}
DRIVER_ENTRY(cuLibraryUnload)
DRIVER_ENTRY(cuLibraryGetKernel)
DRIVER_CALL(cuKernelGetFunction, (Handle * function, Handle kernel),
            { return kernel >= kernel_offset ? give(function, kernel - kernel_offset) : invalid_handle; })
DRIVER_CALL(cuFuncGetName, (const char** name, Handle function), {
  return state.functions.contains(function) ? give(name, state.functions[function].name.c_str()) : invalid_handle;
})
extern "C" Result cuKernelGetName(const char** name, Handle kernel) {
  return cuFuncGetName(name, kernel - kernel_offset);
}
DRIVER_ENTRY(cuKernelGetName)
DRIVER_CALL(cuFuncGetParamInfo, (Handle function, std::size_t index, std::size_t* offset, std::size_t* bytes), {
  if (const Result result = resolve(function, "cuFuncGetParamInfo"); result != success) return result;
  if (index >= state.functions[function].parameters.size()) return cu::invalid_value;
  std::tie(*offset, *bytes) = state.functions[function].parameters[index];
  return success;
})
DRIVER_CALL(cuFuncGetAttribute, (int* value, cu::FunctionKey key, Handle function), {
  if (const Result result = resolve(function, "cuFuncGetAttribute"); result != success) return result;
  if (key == cu::FunctionKey::max_dynamic_shared_bytes) return give(value, state.functions[function].max_shared_bytes);
  return give(value, key == cu::FunctionKey::cluster_width && state.functions[function].name == "in_pairs" ? 2 : 0);
})
extern "C" Result cuKernelGetAttribute(int* value, cu::FunctionKey key, Handle kernel, int /*device*/) {
  return cuFuncGetAttribute(value, key, kernel - kernel_offset);
}
DRIVER_ENTRY(cuKernelGetAttribute)
DRIVER_CALL(cuFuncSetAttribute, (Handle function, int, int value),
            { return give(&state.functions.at(function).max_shared_bytes, value); })
DRIVER_CALL(cuKernelSetAttribute, (int, int value, Handle kernel, int),
            { return give(&state.functions.at(kernel - kernel_offset).max_shared_bytes, value); })

#define LAUNCH_PARAMETERS                                                                                \
  (Handle function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height, unsigned depth, \
   unsigned shared, Handle stream, void** parameters, void** extra)
DRIVER_CALL(cuLaunchKernel, LAUNCH_PARAMETERS,
            { return submit({function, {x, y, z}, {width, height, depth}, shared}, stream, parameters, extra); })
DRIVER_CALL(cuLaunchKernel_ptsz, LAUNCH_PARAMETERS, {
  if (stream == 0) stream = cu::per_thread_stream;
  return submit({function, {x, y, z}, {width, height, depth}, shared}, stream, parameters, extra);
})
DRIVER_CALL(cuLaunchKernelEx, (const cu::LaunchConfig* config, Handle function, void** parameters, void** extra), {
  Launch launch{function, config->grid, config->block, config->shared_bytes};
  for (unsigned i = 0; i < config->attribute_count; ++i) {
    const auto& [key, value] = config->attributes[i];
    if (key == cu::LaunchKey::cluster && config->grid[0] % value[0] != 0) return cu::invalid_value;
    launch.attributes = mix(mix(launch.attributes, static_cast<unsigned>(key)), value[0]);
  }
  return submit(launch, config->stream, parameters, extra);
})

DRIVER_CALL(cuGraphCreate, (Handle * made, unsigned), { return give(made, add(state.graphs, {})); })
DRIVER_CALL(cuGraphDestroy, (Handle graph), { return erase(state.graphs, graph); })
DRIVER_CALL(cuGraphExecDestroy, (Handle executable),
            { return state.refuses_unsafe_call() ? capture_unsupported : erase(state.executables, executable); })
DRIVER_CALL(cuGraphAddKernelNode_v2,
            (Handle * made, Handle graph, const Handle* after, std::size_t count, const cu::KernelNode* node), {
              std::vector<Launch>& nodes = state.graphs.at(graph);
              // A node that is not behind the last would be free to run at any time.
              if (!nodes.empty() && (count != 1 || *after != nodes.size())) std::abort();
              *made = nodes.size() + 1;
              return patch(nodes.emplace_back(), *node);
            })
DRIVER_CALL(cuGraphInstantiateWithFlags, (Handle * made, Handle graph, unsigned long long), {
  return state.refuses_unsafe_call() ? capture_unsupported : give(made, add(state.executables, state.graphs.at(graph)));
})
DRIVER_CALL(cuGraphExecKernelNodeSetParams_v2, (Handle executable, Handle node, const cu::KernelNode* given),
            { return patch(state.executables.at(executable).at(node - 1), *given); })
DRIVER_CALL(cuGraphLaunch, (Handle executable, Handle stream), {
  for (const Launch& launch : state.executables.at(executable)) execute(launch, *state.stream(stream));
  return success;
})
// NOLINTEND(readability-identifier-naming)

}  // namespace braid::test::stand_in
