# A user's project, built against the installed package.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
find_package(braid REQUIRED)

add_executable(consumer ../../../examples/first_flow.cu)
if(BRAID_HAS_CUDA)
  enable_language(CUDA)
else()
  set_source_files_properties(../../../examples/first_flow.cu PROPERTIES LANGUAGE CXX)
endif()
target_link_libraries(consumer PRIVATE braid::braid)
