function(braid_example name)
  add_executable(${name} ${name}.cu)
  braid_own_target(${name})
  target_link_libraries(${name} PRIVATE braid::braid)
endfunction()

braid_example(first_flow)
braid_example(filter_signal)

if(BRAID_HAS_CUDA AND TARGET CUDA::cublas)
  braid_example(two_products)
  target_link_libraries(two_products PRIVATE CUDA::cublas)
endif()
