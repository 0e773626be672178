find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(braid-bench main.cpp measure.cpp results.cpp)
if(BRAID_HAS_CUDA)
  target_sources(braid-bench PRIVATE
    by_hand.cpp chain.cpp compile_time.cpp kernels.cu pipeline_limit.cpp pipeline_sizes.cpp signal.cpp)
  target_compile_definitions(braid-bench PRIVATE BRAID_HAS_CUDA)
endif()
braid_own_target(braid-bench)
target_include_directories(braid-bench PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(braid-bench PRIVATE braid::braid CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json)
