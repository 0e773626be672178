find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(braid-tests
  support/main.cpp
  support/reductions.cu
  support/steps.cu
  order/ordering_test.cpp
  hardware/limits_test.cpp
  hardware/occupancy_test.cpp
  hardware/shapes_test.cpp
  device/conformance_test.cpp
  device/graph_conformance_test.cpp
  device/keeping_test.cpp
  device/memory_test.cpp
  device/system_test.cpp
  transfer/file_mapping_test.cpp
  transfer/pieces_test.cpp
  transfer/staging_test.cpp
  flow/access_map_test.cpp
  flow/bounce_test.cpp
  flow/branches_test.cpp
  flow/errors_test.cpp
  flow/fixed_batches_test.cpp
  flow/for_each_test.cu
  flow/forecast_test.cpp
  flow/graphs_test.cpp
  flow/grouped_test.cu
  flow/host_cores_test.cpp
  flow/lifetime_test.cpp
  flow/loops_test.cpp
  flow/overlap_test.cpp
  flow/pitched_order_test.cpp
  flow/pitched_test.cpp
  flow/pitched_views_test.cpp
  flow/planner_test.cpp
  flow/random_program.cpp
  flow/random_program_test.cpp
  flow/reduce_test.cpp
  flow/signature_test.cpp
  flow/slow_host_test.cpp
  flow/steps_test.cpp
  flow/tickets_test.cpp
  flow/transform_test.cu
  pipeline/channels_test.cpp
  pipeline/feeds_test.cpp
  pipeline/files_test.cpp
  pipeline/hand_over_test.cpp
  pipeline/layout_test.cpp
  pipeline/pipeline_test.cpp
  faults/failing_backend.cpp
  faults/failing_calls_test.cpp
  faults/sweep.cpp)
if(BRAID_HAS_CUDA)
  target_sources(braid-tests PRIVATE
    hardware/occupancy_oracle_test.cpp
    device/occupancy_test.cu
    device/survey_test.cpp
    flow/cuda_graphs_test.cu
    flow/cuda_reduce_test.cu
    flow/cuda_test.cu)
  target_compile_options(braid-tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
endif()
if(TARGET braid-report)
  find_package(nlohmann_json REQUIRED)
  find_package(SQLite3 REQUIRED)
  find_package(ZLIB REQUIRED)
  target_sources(braid-tests PRIVATE
    explain/default_stream_test.cpp
    explain/evidence_test.cpp
    explain/findings_test.cpp
    explain/fixes_test.cpp
    explain/gpus_test.cpp
    explain/idle_test.cpp
    explain/kernels_test.cpp
    explain/recorded_test.cpp
    explain/select_test.cpp
    explain/totals_test.cpp
    flow/scenario_test.cpp
    model/measured_test.cpp
    model/simulate_test.cpp
    model/warps_test.cpp
    report/devices_test.cpp
    report/explanation_files_test.cpp
    report/explanation_text_test.cpp
    report/occupancy_test.cpp
    report/simulation_files_test.cpp
    report/simulation_text_test.cpp
    scenario/groups_test.cpp
    scenario/profiles_test.cpp
    scenario/scenario_test.cpp
    scenario/warp_programs_test.cpp
    trace/json_input_test.cpp
    trace/json_public_test.cpp
    trace/json_test.cpp
    trace/sqlite_input_test.cpp
    trace/sqlite_test.cpp)
  target_compile_definitions(braid-tests PRIVATE BRAID_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(braid-tests PRIVATE braid-report nlohmann_json::nlohmann_json SQLite::SQLite3 ZLIB::ZLIB)
  add_subdirectory(measure)
  add_subdirectory(record)
endif()
# GoogleTest's headers are most of a small test file.
target_precompile_headers(braid-tests PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<gtest/gtest.h$<ANGLE-R>>")
set_source_files_properties(support/steps.cu PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
braid_own_target(braid-tests)
# The tests' own code is quicker to compile and run unoptimised than optimised.
target_compile_options(braid-tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
set_source_files_properties(support/steps.cu PROPERTIES COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CXX>:-O2>)
if(BRAID_SANITIZE)
  target_compile_definitions(braid-tests PRIVATE BRAID_SANITIZED)
endif()
target_include_directories(braid-tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(braid-tests PRIVATE braid::braid GTest::gtest)
gtest_discover_tests(braid-tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

function(braid_expect name status output)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -DSTATUS=${status} -DOUTPUT=${output}
                                -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/build/expect.cmake -- ${ARGN})
endfunction()

function(braid_test_program name)
  add_executable(${name} ${ARGN})
  braid_own_target(${name})
  target_link_libraries(${name} PRIVATE braid::braid)
endfunction()

braid_test_program(global-owner programs/global_owner.cpp)
braid_expect(Exit.GlobalOwnersKeepTheProgramsStatus 42 "^$" $<TARGET_FILE:global-owner>)

if(BRAID_BUILD_EXAMPLES)
  braid_expect(Examples.FirstFlow 0 "digraph" $<TARGET_FILE:first_flow>)
  braid_expect(Examples.FilterSignalTakesNoFlags 2 "usage" $<TARGET_FILE:filter_signal> --help)
  braid_expect(Examples.FilterSignalRefusesAnInputThatIsReadOnce 2 "no regular file" $<TARGET_FILE:filter_signal> out.f32 /dev/zero)
  braid_expect(Examples.FilterSignalNamesAMissingInput 2 "cannot open .*absent" $<TARGET_FILE:filter_signal> out.f32 absent)
endif()

# The rest tests the build and the command, which a sanitizer adds nothing to.
if(BRAID_SANITIZE)
  return()
endif()

add_subdirectory(docs)
if(BRAID_BUILD_EXAMPLES)
  add_subdirectory(examples)
  braid_expect(Examples.FilterSignal 0 "Plain .*braid / plain.*Limit.*agree" $<TARGET_FILE:filter_signal> filtered.f32)
endif()
if(TARGET two_products)
  add_test(NAME Examples.TwoProducts COMMAND two_products)
  set_tests_properties(Examples.TwoProducts PROPERTIES SKIP_REGULAR_EXPRESSION "no driver|no GPU")
endif()

if(BRAID_HAS_CUDA)
  # So that no template is inlined out of the linker's reach.
  set_source_files_properties(programs/link_order.cpp programs/link_order_main.cu PROPERTIES
                              COMPILE_OPTIONS $<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-fno-inline,-fno-inline>)
  braid_test_program(link-cpp-first programs/link_order.cpp programs/link_order_main.cu)
  braid_test_program(link-cu-first programs/link_order_main.cu programs/link_order.cpp)
  add_test(NAME LinkOrder.CppFirst COMMAND link-cpp-first)
  add_test(NAME LinkOrder.CuFirst COMMAND link-cu-first)
  set_tests_properties(LinkOrder.CppFirst LinkOrder.CuFirst PROPERTIES SKIP_RETURN_CODE 77)

  add_library(nvtx-listener MODULE programs/nvtx_listener.cpp)
  braid_own_target(nvtx-listener)
  target_link_libraries(nvtx-listener PRIVATE CUDA::toolkit)
  braid_expect(Nvtx.StepsAreRanges 42 "range fill range copy"
               ${CMAKE_COMMAND} -E env NVTX_INJECTION64_PATH=$<TARGET_FILE:nvtx-listener> $<TARGET_FILE:global-owner>)
endif()

if(TARGET braid-command)
  add_subdirectory(cli)
  add_subdirectory(endurance)
  add_subdirectory(report)
  braid_expect(Command.DeviceSaysWhatThereIs 0 "^(no driver|no GPU|no CUDA toolkit|[0-9]+ GPU)" $<TARGET_FILE:braid-command> device)
  braid_expect(Command.DeviceWithNoGpuVisible 0 "status.: .no-(gpu|driver|toolkit)"
               ${CMAKE_COMMAND} -E env CUDA_VISIBLE_DEVICES=-1 $<TARGET_FILE:braid-command> device --json)
  braid_expect(Command.BadUsage 2 "nonsense" $<TARGET_FILE:braid-command> nonsense)
  set(occupancy $<TARGET_FILE:braid-command> occupancy)
  braid_expect(Command.OccupancyOfBareNumbers 0 "5 blocks, 40 of 64 warps.*At most 40 registers.*1 of 660.*by threads a block"
               ${occupancy} --cc 9.0 --sms 132 --threads 256 --registers 43 --blocks 661)
  braid_expect(Command.OccupancyAsJson 0 "capability.: .8[.]6.*blocks_per_sm.: 2,.*shared-memory"
               ${occupancy} --cc sm_86 --shared-bytes 40000 --json)
  braid_expect(Command.OccupancyWithNoGpuSaysWhatToPass 2 "no (driver|GPU|CUDA toolkit).*--cc"
               ${CMAKE_COMMAND} -E env CUDA_VISIBLE_DEVICES=-1 ${occupancy})
  braid_expect(Command.OccupancyOfAnUnknownCapability 2 "nearest are 8.0 and 8.6" ${occupancy} --cc 8.5)
  braid_expect(Command.OccupancyOfAGpusName 2 "'H100' is no compute capability.*8.6" ${occupancy} --cc H100)
  braid_expect(Command.OccupancyOfTooManyThreads 2 "2048 threads a block.*1024" ${occupancy} --cc 9.0 --threads 2048)
  braid_expect(Command.OccupancyOfTooManyRegisters 2 "64 registers.*63" ${occupancy} --cc 3.0 --registers 64)
  braid_expect(Command.OccupancyOfTooMuchSharedMemory 2 "70000 bytes.*65536" ${occupancy} --cc 7.5 --shared-bytes 70000)
  braid_expect(Command.OccupancyOfANegativeSize 2 "shared-bytes is -1.*at least 0" ${occupancy} --cc 9.0 --shared-bytes=-1)
  braid_expect(Command.OccupancyOfAHugeGrid 2 "at most 4294967294" ${occupancy} --cc 9.0 --sms 1 --blocks 5000000000)
  braid_expect(Command.OccupancyNeedsSmsForWaves 2 "add --sms" ${occupancy} --cc 9.0 --blocks 100)
endif()
# With CUDASTF it links to the driver, and may not start at all.
if(TARGET braid-bench AND NOT TARGET braid-bench-cudastf)
  braid_expect(Bench.NeedsAGpu 2 "no (driver|GPU|CUDA toolkit)"
               ${CMAKE_COMMAND} -E env CUDA_VISIBLE_DEVICES=-1 $<TARGET_FILE:braid-bench>)
endif()

set(compile_misuse ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
                   ${CMAKE_CURRENT_SOURCE_DIR}/build/misuse.cpp)
add_test(NAME Misuse.None COMMAND ${compile_misuse})
foreach(misuse
    "wrong_type:an argument does not fit"
    "wrong_count:the kernel takes another number"
    "kernel_writes_through_in:an argument does not fit"
    "functor_writes_through_in:the functor cannot be called"
    "host_step_writes_through_in:the callable cannot be called"
    "host_step_changes_a_copy:the callable cannot be called"
    "status_of_a_library_call_is_lost:the callable's result would be lost"
    "status_of_a_sink_is_lost:the callable's result would be lost"
    "undeclared_pointer:undeclared memory"
    "undeclared_span:undeclared memory"
    "temporary_container:a temporary container"
    "temporary_access:a temporary container"
    "write_to_const:cannot write to const"
    "copy_between_types:a copy needs one element type"
    "functor_lacks_an_axis:the functor cannot be called"
    "transform_with_two_results:a transform has one result"
    "transform_returns_nothing:the functor cannot be called with these elements"
    "fractional_key:a key must be an integer"
    "body_writes_input:the body must take")
  string(REGEX MATCH "([^:]*):(.*)" misuse "${misuse}")
  braid_expect(Misuse.${CMAKE_MATCH_1} 1 "braid: ${CMAKE_MATCH_2}" ${compile_misuse} -DMISUSE_${CMAKE_MATCH_1})
endforeach()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  foreach(step ForEach ForEachInABox Transform Reduce)
    braid_expect(Vectorised.${step} 0 "braid/[a-z/]*.hpp[0-9:]* optimized: loop vectorized"
                 ${CMAKE_CXX_COMPILER} -std=c++20 -O2 -fopt-info-vec -I${PROJECT_SOURCE_DIR}/include -DSTEP_${step}
                 -S ${CMAKE_CURRENT_SOURCE_DIR}/build/vectorised.cpp -o ${step}.s)
  endforeach()
endif()

if(BRAID_HAS_CUDA)
  set(to_ptx ${CMAKE_CUDA_COMPILER} -std=c++20 -ptx -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/build/probed.cu)
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND to_ptx -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  add_test(NAME Probe.SwitchedOffIsNoCode COMMAND sh -c [["$@" -o off.ptx && "$@" -DWITHOUT_PROBE -o none.ptx && cmp off.ptx none.ptx &&
           "$@" -DBRAID_PROBES -o on.ptx && grep activemask on.ptx]] sh ${to_ptx})
endif()

function(braid_expect_of_toolkit name status output)
  braid_expect(Toolkit.${name} ${status} "${output}" ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/${name} ${ARGN}
               -P ${CMAKE_CURRENT_SOURCE_DIR}/build/toolkit.cmake)
endfunction()
braid_expect_of_toolkit(CompilerTooNew 1 "too new for CUDA 13.0: gcc versions later than 15.*CXX" -DRELEASE=13.0
                        "-DCOMPLAINT=#error -- unsupported GNU version! gcc versions later than 15 are not supported!")
braid_expect_of_toolkit(GlibcTooNew 1 "glibc .* too new for CUDA 13.0.*newer toolkit" -DRELEASE=13.0
                        "-DCOMPLAINT=bits/mathcalls.h(206): error: exception specification is incompatible")
braid_expect_of_toolkit(TooOld 1 "12.6 is too old: braid needs 12.8" -DRELEASE=12.6)
braid_expect_of_toolkit(OldestIsTried 1 "12.8 cannot compile.*out of luck" -DRELEASE=12.8 "-DCOMPLAINT=out of luck")
braid_expect_of_toolkit(LocalGpus 0 "picked 86 90[.]" "-DLOCAL_GPUS=8.6 9.0 8.6 6.1 12.1")
braid_expect_of_toolkit(NoLocalGpu 0 "picked 75-real 80-real 90[.]" -DLOCAL_GPUS=)

set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
add_test(NAME Package.Installs COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
set(consumer_options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
if(BRAID_HAS_CUDA)
  list(APPEND consumer_options -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER} -DCMAKE_CUDA_HOST_COMPILER=${CMAKE_CUDA_HOST_COMPILER}
                               -DCUDAToolkit_ROOT=${CUDAToolkit_BIN_DIR}/.. -DCMAKE_CUDA_ARCHITECTURES=75)
endif()
add_test(NAME Package.IsFoundAndLinks
         COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${PROJECT_SOURCE_DIR}/examples/consumer ${CMAKE_CURRENT_BINARY_DIR}/consumer
                 --build-generator ${CMAKE_GENERATOR} --build-options ${consumer_options} --test-command consumer)
set_tests_properties(Package.Installs PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(Package.IsFoundAndLinks PROPERTIES FIXTURES_REQUIRED installed)
