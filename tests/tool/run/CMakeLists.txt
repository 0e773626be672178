set(includes ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)

add_library(stand-in-driver SHARED)
braid_add_together(stand-in-driver all stand_in)
braid_own_target(stand-in-driver)
set_target_properties(stand-in-driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/stand-in)
target_include_directories(stand-in-driver PRIVATE ${includes})
# GCC 12's LeakSanitizer can crash on thread-local storage that the loader allocates.
target_compile_options(stand-in-driver PRIVATE -O0 -ftls-model=initial-exec)
# As in the real one, its calls of its own functions do not go through a preloaded library.
target_link_options(stand-in-driver PRIVATE LINKER:-Bsymbolic)
target_link_libraries(stand-in-driver PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

add_executable(braid-run-tests)
braid_add_together(braid-run-tests all answers_test.cpp bypass_test.cpp chains_test.cpp loader_cache_test.cpp
                   payoff_test.cpp queue_test.cpp sequences_test.cpp staging_test.cpp stall_test.cpp)
braid_own_target(braid-run-tests)
add_dependencies(braid-run-tests braid-run stand-in-driver)
target_include_directories(braid-run-tests PRIVATE ${includes})
target_compile_options(braid-run-tests PRIVATE -O0 $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
target_link_libraries(braid-run-tests PRIVATE braid::braid GTest::gtest_main ${CMAKE_DL_LIBS})
gtest_discover_tests(braid-run-tests TEST_PREFIX Run. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

if(BRAID_HAS_CUDA)
  target_sources(braid-run-tests PRIVATE abi_test.cpp)
  foreach(suite Sequences LongCopies)
    add_test(NAME Run.${suite}.OnAGpu COMMAND braid-run-tests --gtest_filter=${suite}.*Give*Results:${suite}.A*:${suite}.Of*)
    set_tests_properties(Run.${suite}.OnAGpu PROPERTIES ENVIRONMENT BRAID_TEST_GPU=1 SKIP_REGULAR_EXPRESSION "no GPU")
  endforeach()
endif()

# A sanitizer's runtime must be the first library of a program.
if(TARGET braid-command AND NOT BRAID_SANITIZE)
  add_library(run-plugin MODULE plugin.cpp)
  braid_own_target(run-plugin)
  set_target_properties(run-plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(run-plugin PRIVATE ${CMAKE_DL_LIBS})

  add_executable(run-program program.cpp)
  braid_own_target(run-program)
  add_dependencies(run-program run-plugin)
  set_target_properties(run-program PROPERTIES BUILD_RPATH ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(run-program PRIVATE ${includes})
  target_compile_definitions(run-program PRIVATE BRAID_STAND_IN_DRIVER="$<TARGET_FILE:stand-in-driver>")
  target_link_options(run-program PRIVATE LINKER:-z,lazy)
  target_link_libraries(run-program PRIVATE stand-in-driver ${CMAKE_DL_LIBS})
  set(on_stand_in $<TARGET_FILE:run-program> $<TARGET_FILE_DIR:stand-in-driver>)
  add_test(NAME Run.Command COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/command.sh $<TARGET_FILE:braid-command> ${on_stand_in})
  add_test(NAME Run.InstalledCommand COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/command.sh
                                             ${PROJECT_BINARY_DIR}/tests/installed/bin/braid ${on_stand_in})
  set_tests_properties(Run.Command Run.InstalledCommand PROPERTIES SKIP_RETURN_CODE 77)
  set_tests_properties(Run.InstalledCommand PROPERTIES FIXTURES_REQUIRED installed)
endif()
