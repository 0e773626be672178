find_package(GTest REQUIRED)
include(GoogleTest)

# The steps that tests run, and the random programs, which the endurance runs share.
add_library(braid-test-steps STATIC random/random_program.cpp)
braid_add_together(braid-test-steps steps support/reductions.cu support/steps.cu)
braid_own_target(braid-test-steps)
target_include_directories(braid-test-steps PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(braid-test-steps PUBLIC braid::braid)

add_executable(braid-tests support/main.cpp)
braid_add_together(braid-tests device order hardware memory device io transfer)
braid_add_together(braid-tests flow flow)
braid_add_together(braid-tests pipeline pipeline faults)
if(BRAID_HAS_CUDA)
  braid_add_together(braid-tests cuda cuda)
  target_compile_options(braid-tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
endif()
if(TARGET braid-report)
  find_package(nlohmann_json REQUIRED)
  find_package(SQLite3 REQUIRED)
  find_package(ZLIB REQUIRED)
  braid_add_together(braid-tests analysis tool/explain tool/report)
  braid_add_together(braid-tests reading tool/model tool/scenario tool/text tool/trace)
  target_compile_definitions(braid-tests PRIVATE BRAID_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(braid-tests PRIVATE braid-report nlohmann_json::nlohmann_json SQLite::SQLite3 ZLIB::ZLIB)
  add_subdirectory(tool/check)
  add_subdirectory(tool/measure)
  add_subdirectory(tool/record)
endif()
if(TARGET braid-run)
  add_subdirectory(tool/run)
endif()
# What the Python tests use too.
add_custom_target(stand-ins)
foreach(stand_in cudart-stand-in stand-in-driver)
  if(TARGET ${stand_in})
    add_dependencies(stand-ins ${stand_in})
  endif()
endforeach()
braid_own_target(braid-tests)
# The tests' own code is quicker to compile and run unoptimised than optimised.
target_compile_options(braid-tests PRIVATE $<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-O0,-O0>)
target_link_libraries(braid-tests PRIVATE braid-test-steps GTest::gtest)
if(BRAID_SANITIZE)
  target_compile_definitions(braid-tests PRIVATE BRAID_SANITIZED)
  # A sanitized process takes longer to start and end than most tests take. An odd number spreads the host's tests, which
  # alternate with the GPU's.
  foreach(shard RANGE 12)
    add_test(NAME Sanitized.Shard${shard} COMMAND braid-tests)
    set_tests_properties(Sanitized.Shard${shard} PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=13;GTEST_SHARD_INDEX=${shard}" COST 100)
  endforeach()
else()
  # This one takes all the GPU's memory for a moment.
  set(alone Cuda.FailedAllocationKeepsNoMemory)
  set(discovery NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  gtest_discover_tests(braid-tests TEST_FILTER -${alone} ${discovery})
  gtest_discover_tests(braid-tests TEST_FILTER ${alone} ${discovery} PROPERTIES RUN_SERIAL TRUE)
endif()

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
  # Its signal is longer on a GPU. Only the host device's line ends in a bracket.
  braid_expect(Examples.FilterSignal 0 "([)] Signal 4194304|[^)] Signal 67108864) samples.*Time .*Stages .*agree"
               $<TARGET_FILE:filter_signal> filtered.f32)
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
  add_subdirectory(tool/cli)
  add_subdirectory(endurance)
  add_subdirectory(tool/report)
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
add_subdirectory(bench)

set(compile_misuse ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
                   ${CMAKE_CURRENT_SOURCE_DIR}/build/misuse.cpp)
add_test(NAME Misuse.None COMMAND ${compile_misuse})
foreach(misuse
    "wrong_type:an argument does not fit"
    "wrong_count:the kernel takes another number"
    "stream_in_shape:leave the stream out"
    "template_kernel:give a template kernel its arguments"
    "functor_writes_through_in:the functor cannot be called"
    "host_step_writes_through_in:the callable cannot be called"
    "host_step_changes_a_copy:the callable cannot be called"
    "status_of_a_library_call_is_lost:the callable's result would be lost"
    "status_of_a_sink_is_lost:the callable's result would be lost"
    "undeclared_buffer:values and callables are copied when recorded. give a buffer as in"
    "undeclared_keys:give the keys as in"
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
# Two arguments are wrong here.
braid_expect(Misuse.OneErrorGivesThePositionAndBothTypes 0 "WrongArgument<2, const float ?[*], float ?[*]>.* 1 $" sh -c
             [["$@" 2> errors.txt || cat errors.txt && grep -c error: errors.txt]] sh ${compile_misuse} -DMISUSE_kernel_writes_through_const)
braid_expect(Misuse.Cpp17GetsOneError 0 "braid needs C[+][+]20.* 1 $" sh -c
             [["$@" 2> old.txt || cat old.txt && grep -c error: old.txt]] sh ${compile_misuse} -std=c++17)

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
braid_expect_of_toolkit(NoLocalGpu 0 "picked 75[.]" -DLOCAL_GPUS=)

add_test(NAME Layers.BackwardEdgesAreRefused
         COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/build/layers.sh ${PROJECT_SOURCE_DIR}/scripts/check-layers)
add_test(NAME InstallPackages.NamesTheOldestSystemsBeforeInstalling
         COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/build/old_system.sh ${PROJECT_SOURCE_DIR}/scripts/install-packages)
set_tests_properties(InstallPackages.NamesTheOldestSystemsBeforeInstalling PROPERTIES SKIP_RETURN_CODE 77)
# From fmt 12.2 on, that header does not declare fmt::format.
braid_expect(Fmt.NoFileIncludesOnlyItsCore 1 "^$" grep -r "<fmt/core[.]h>" ${PROJECT_SOURCE_DIR}/src
             ${PROJECT_SOURCE_DIR}/bench ${PROJECT_SOURCE_DIR}/tests)
# From fmt 11 on, only fmt/ranges.h declares fmt::join.
braid_expect(Fmt.JoinComesWithItsHeader 0 "^$" sh -c "! grep -rl fmt::join \"$0\" | xargs -r grep -L fmt/ranges.h | grep ."
             ${PROJECT_SOURCE_DIR}/src)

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

if(BRAID_HAS_CUDA)
  set(older_code ${PROJECT_SOURCE_DIR}/examples/older_code)
  add_test(NAME Package.LinksFromAMakefile
           COMMAND make --always-make -f ${older_code}/Makefile VPATH=${older_code} BRAID=${prefix} BRAID_LIB=${prefix}/${CMAKE_INSTALL_LIBDIR}
                   CXX=${CMAKE_CXX_COMPILER} "NVCC=${CMAKE_CUDA_COMPILER} -ccbin ${CMAKE_CUDA_HOST_COMPILER}")
  add_test(NAME Examples.OlderCode COMMAND ${CMAKE_CURRENT_BINARY_DIR}/program)
  set_tests_properties(Package.LinksFromAMakefile PROPERTIES FIXTURES_REQUIRED installed FIXTURES_SETUP older_code)
  set_tests_properties(Examples.OlderCode PROPERTIES FIXTURES_REQUIRED older_code SKIP_REGULAR_EXPRESSION "no GPU")
endif()
