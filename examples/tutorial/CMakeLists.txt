foreach(version before after by_hand)
  add_executable(tutorial_${version} ${version}.cu)
  braid_own_target(tutorial_${version})
  target_link_libraries(tutorial_${version} PRIVATE CUDA::cublas ${CMAKE_DL_LIBS})
endforeach()
# CMake before 3.25.2 cannot ask nvcc for C++20.
target_compile_options(tutorial_before PRIVATE -std=c++20)
target_compile_options(tutorial_by_hand PRIVATE -std=c++20)
target_link_libraries(tutorial_after PRIVATE braid::braid)
