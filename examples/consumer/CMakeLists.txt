# A project of its own that uses braid. Copy this folder, and configure it with one of
#   -DCMAKE_PREFIX_PATH=<where braid is installed or unpacked>
#   -DBRAID_GIT_URL=<braid's repository> [-DBRAID_GIT_TAG=<tag or commit>] [-DBRAID_CUDA=OFF]
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

set(BRAID_GIT_URL "" CACHE STRING "A repository to build braid from; if empty, an installed braid is used")
set(BRAID_GIT_TAG HEAD CACHE STRING "A tag, branch or commit; HEAD is the repository's default branch")

if(BRAID_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(braid GIT_REPOSITORY "${BRAID_GIT_URL}" GIT_TAG "${BRAID_GIT_TAG}")
  FetchContent_MakeAvailable(braid)
else()
  find_package(braid 0.1 REQUIRED)
endif()

if(BRAID_HAS_CUDA)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    # The toolkit that braid found need not be on the PATH.
    set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}")
  endif()
  enable_language(CUDA)
else()
  # The same code then runs on the host device.
  set_source_files_properties(consumer.cu PROPERTIES LANGUAGE CXX)
endif()

add_executable(consumer consumer.cu)
target_link_libraries(consumer PRIVATE braid::braid)
install(TARGETS consumer)
