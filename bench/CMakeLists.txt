find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

# A peer is a target of its own, so that its headers come before the toolkit's and reach no other file.
function(braid_add_peer name source)
  string(TOLOWER braid-bench-${name} target)
  message(STATUS "braid: the benchmark's peer ${name} is in ${BRAID_${name}_INCLUDE_DIR}")
  add_library(${target} OBJECT ${source})
  braid_own_target(${target})
  target_include_directories(${target} SYSTEM PRIVATE ${BRAID_${name}_INCLUDE_DIR})
  target_compile_options(${target} PRIVATE -std=c++20 ${ARGN})
  target_sources(braid-bench PRIVATE $<TARGET_OBJECTS:${target}>)
  target_compile_definitions(braid-bench PRIVATE BRAID_HAS_${name})
endfunction()

add_executable(braid-bench explain_speed.cpp main.cpp measure.cpp model_speed.cpp results.cpp training_trace.cpp)
if(BRAID_HAS_CUDA)
  target_sources(braid-bench PRIVATE
    allocations.cpp by_hand.cpp chain.cpp compile_time.cpp copies.cpp host_time.cu
    divergence.cu element_wise.cu graph_by_hand.cu graph_flag.cpp
    graph_kernels.cu graph_loops.cpp graph_shapes.cpp graph_updates.cpp kernels.cu loop_trial.cpp pipeline_limit.cpp
    pipeline_sizes.cpp signal.cpp)
  target_compile_definitions(braid-bench PRIVATE BRAID_HAS_CUDA)

  if(TARGET example-server AND TARGET CUDA::cufft)
    target_sources(braid-bench PRIVATE feed.cpp server.cpp solver.cpp)
    target_link_libraries(braid-bench PRIVATE example-heat example-server example-spectrogram)
    target_compile_definitions(braid-bench PRIVATE BRAID_HAS_PROGRAMS)
  endif()

  # The peers are optional; CMAKE_PREFIX_PATH says where they are.
  find_path(BRAID_CUDASTF_INCLUDE_DIR cuda/experimental/stf.cuh PATH_SUFFIXES cccl)
  if(BRAID_CUDASTF_INCLUDE_DIR AND TARGET CUDA::cuda_driver)
    braid_add_peer(CUDASTF peer_cudastf.cu --extended-lambda --expt-relaxed-constexpr)
    # With this, braid-bench starts only where there is a driver.
    target_link_libraries(braid-bench PRIVATE CUDA::cuda_driver)
  endif()
  find_path(BRAID_TASKFLOW_INCLUDE_DIR taskflow/cuda/cuda_graph_exec.hpp)
  if(BRAID_TASKFLOW_INCLUDE_DIR)
    braid_add_peer(TASKFLOW peer_taskflow.cu --extended-lambda)
  endif()
endif()
braid_own_target(braid-bench)
target_include_directories(braid-bench PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(braid-bench PRIVATE braid::braid braid-scenario CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json
                                          ZLIB::ZLIB)
# The group explain runs the command.
add_dependencies(braid-bench braid-command)

if(BRAID_HAS_CUDA)
  add_executable(braid-faults faults/faults.cu)
  braid_own_target(braid-faults)
  target_link_libraries(braid-faults PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
endif()
