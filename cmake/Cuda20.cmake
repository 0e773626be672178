# CMake before 3.25.2 does not know that nvcc has C++20, and so cannot raise the standard of a target that links braid.
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
  set(CMAKE_CUDA20_COMPILE_FEATURES cuda_std_20)
  list(APPEND CMAKE_CUDA_COMPILE_FEATURES cuda_std_20)
  # Once more at the end, since enabling CUDA later resets the lists.
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL set CMAKE_CUDA20_COMPILE_FEATURES cuda_std_20)
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL list APPEND CMAKE_CUDA_COMPILE_FEATURES cuda_std_20)
endif()
