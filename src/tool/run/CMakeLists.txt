# Its thunks are written for x86-64.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  return()
endif()

# It is loaded into other programs, so it takes only the few files of the library that it needs, and exports only the
# driver's names.
add_library(braid-run MODULE)
set(src ${PROJECT_SOURCE_DIR}/src)
braid_add_together(braid-run all . ${src}/base/cpu_quota.cpp ${src}/base/error.cpp ${src}/base/names.cpp
                   ${src}/base/printable.cpp ${src}/base/thread_pool.cpp ${src}/base/threads.cpp ${src}/base/wakeup.cpp
                   ${src}/memory/overlap.cpp ${src}/memory/region.cpp ${src}/tool/text/counted.cpp
                   ${src}/transfer/bulk_copy.cpp ${src}/transfer/parallel_copy.cpp ${src}/transfer/pieces.cpp)
braid_own_target(braid-run)
# To the loader it is the driver, so it must never lie in a folder that ldconfig reads.
set_target_properties(braid-run PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/braid CXX_VISIBILITY_PRESET hidden)
target_include_directories(braid-run PRIVATE ${src} ${PROJECT_SOURCE_DIR}/include)
# It calls the driver's functions by their calling convention, and not by their declared types.
target_compile_options(braid-run PRIVATE -ftls-model=initial-exec $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
target_link_options(braid-run PRIVATE LINKER:-soname,libcuda.so.1 LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:-z,nodelete LINKER:--gc-sections)
target_link_libraries(braid-run PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(NOT BRAID_SANITIZE)
  # The program may bring an older C++ library. A sanitized build leaves its runtime's symbols undefined.
  target_link_options(braid-run PRIVATE LINKER:-z,defs -static-libstdc++ -static-libgcc)
endif()
if(BRAID_INSTALL AND BRAID_BUILD_COMMAND)
  install(TARGETS braid-run DESTINATION ${CMAKE_INSTALL_LIBDIR}/braid)
endif()
