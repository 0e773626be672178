add_library(braid STATIC
  order/captures.cpp
  order/ordering.cpp
  hardware/capabilities.cpp
  hardware/limits.cpp
  hardware/occupancy.cpp
  hardware/sm.cpp
  hardware/shapes.cpp
  device/allocation.cpp
  device/capture.cpp
  device/checks.cpp
  device/cpu_quota.cpp
  device/device.cpp
  device/device_state.cpp
  device/error.cpp
  device/event.cpp
  device/executable.cpp
  device/graph.cpp
  device/graph_backend.cpp
  device/helpers.cpp
  device/host/crew.cpp
  device/host/functor.cpp
  device/host/heap.cpp
  device/host/host_backend.cpp
  device/host/host_graphs.cpp
  device/host/scheduler.cpp
  device/host_function.cpp
  device/keeper.cpp
  device/memory_pool.cpp
  device/names.cpp
  device/occupancy.cpp
  device/overlap.cpp
  device/pitched.cpp
  device/probes.cpp
  device/recycled.cpp
  device/ref.cpp
  device/region.cpp
  device/request.cpp
  device/snapshot.cpp
  device/stream.cpp
  device/value_store.cpp
  device/wakeup.cpp
  device/work.cpp
  transfer/bulk_copy.cpp
  transfer/file_mapping.cpp
  transfer/open_file.cpp
  transfer/stager.cpp
  transfer/transfer.cpp
  flow/access_map.cpp
  flow/alarm_box.cpp
  flow/batch.cpp
  flow/bounce.cpp
  flow/dependencies.cpp
  flow/dot.cpp
  flow/executor.cpp
  flow/executor_alarm.cpp
  flow/executor_graphs.cpp
  flow/executor_tickets.cpp
  flow/executor_waits.cpp
  flow/failures.cpp
  flow/flow.cpp
  flow/graph/cache.cpp
  flow/graph/forecast.cpp
  flow/graph/host_ties.cpp
  flow/graph/partition.cpp
  flow/graph/piece.cpp
  flow/graph/signature.cpp
  flow/lane_stream.cpp
  flow/perform.cpp
  flow/plan_scenario.cpp
  flow/planner.cpp
  flow/recorder.cpp
  flow/reduce.cpp
  flow/scratch.cpp
  flow/settings.cpp
  flow/stage_clock.cpp
  flow/ticket.cpp
  pipeline/arrays.cpp
  pipeline/channel.cpp
  pipeline/feeds.cpp
  pipeline/files.cpp
  pipeline/layout.cpp
  pipeline/pipeline.cpp)
add_library(braid::braid ALIAS braid)

if(BRAID_HAS_CUDA)
  target_sources(braid PRIVATE
    device/cuda/call.cpp
    device/cuda/copy.cpp
    device/cuda/copy_kernel.cu
    device/cuda/cuda_backend.cpp
    device/cuda/cuda_graphs.cpp
    device/cuda/fill.cpp
    device/cuda/fill_kernel.cu
    device/cuda/kernel_chain.cpp
    device/cuda/kernels.cpp
    device/cuda/loop_kernel.cu
    device/cuda/memory.cpp
    device/cuda/probe_sites.cpp
    device/cuda/profiler_range.cpp
    device/cuda/resources.cpp
    device/cuda/survey.cpp
    device/cuda/words.cpp)
  target_link_libraries(braid PUBLIC CUDA::cudart_static PRIVATE ${CMAKE_DL_LIBS})
else()
  target_sources(braid PRIVATE device/no_toolkit.cpp)
endif()

braid_own_target(braid)
set_target_properties(braid PROPERTIES POSITION_INDEPENDENT_CODE ON ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(braid
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(braid PUBLIC cxx_std_20)
# CMake before 3.25.2 cannot ask nvcc for C++20.
target_compile_options(braid PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>" PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>")
target_link_libraries(braid PUBLIC Threads::Threads)

if(BRAID_BUILD_COMMAND)
  find_package(CLI11 REQUIRED)
  find_package(fmt REQUIRED)
  find_package(nlohmann_json REQUIRED)

  add_subdirectory(text)
  add_subdirectory(model)
  add_subdirectory(scenario)
  add_subdirectory(measure)
  add_subdirectory(trace)
  add_subdirectory(trace/record)
  add_subdirectory(explain)
  add_subdirectory(report)

  add_executable(braid-command
    cli/command_line.cpp
    cli/device.cpp
    cli/explain.cpp
    cli/main.cpp
    cli/occupancy.cpp
    cli/output.cpp
    cli/real_runs.cpp
    cli/record.cpp
    cli/sim.cpp
    cli/terminal.cpp
    cli/variants.cpp)
  # Optimising CLI11 takes long and speeds up nothing that shows.
  set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
  braid_own_target(braid-command)
  set_target_properties(braid-command PROPERTIES OUTPUT_NAME braid)
  target_compile_definitions(braid-command PRIVATE BRAID_VERSION="${PROJECT_VERSION}")
  target_link_libraries(braid-command PRIVATE braid-measure braid-recorder braid-report braid-scenario CLI11::CLI11)
endif()
