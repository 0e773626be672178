# Makes the library behave inside another project as the installed package does.

set(BRAID_HAS_CUDA ${BRAID_HAS_CUDA} CACHE INTERNAL "Whether braid is built with the CUDA toolkit")

# The parent's warnings pass over the headers, and its defaults for its own targets do not reach the library.
set_target_properties(braid PROPERTIES
  INTERFACE_SYSTEM_INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  UNITY_BUILD OFF)
if(BRAID_HAS_CUDA)
  include(${CMAKE_CURRENT_LIST_DIR}/Cuda20.cmake)
  set(CMAKE_CUDA_COMPILE_FEATURES ${CMAKE_CUDA_COMPILE_FEATURES} PARENT_SCOPE)
  set(CMAKE_CUDA20_COMPILE_FEATURES ${CMAKE_CUDA20_COMPILE_FEATURES} PARENT_SCOPE)
  set_target_properties(braid PROPERTIES CUDA_STANDARD 20 CUDA_SEPARABLE_COMPILATION OFF)
endif()
