# Included after examples/consumer's project(), this makes it a project with settings of its own, and checks that
# braid leaves them alone. CUDA_FIRST enables CUDA before braid does.

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
# braid's headers and sources set the last of these off.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror;-Wall;-Wextra;-Wpadded>")
enable_testing()

if(CUDA_FIRST)
  set(CMAKE_CUDA_ARCHITECTURES 86)
  set(CMAKE_CUDA_STANDARD 17)
  enable_language(CUDA)
endif()

function(describe_settings result)
  foreach(name CMAKE_BUILD_TYPE CMAKE_CXX_EXTENSIONS CMAKE_CXX_FLAGS CMAKE_CXX_STANDARD CMAKE_CUDA_STANDARD
               CMAKE_RUNTIME_OUTPUT_DIRECTORY CMAKE_ARCHIVE_OUTPUT_DIRECTORY CPACK_GENERATOR)
    string(APPEND settings "${name}=${${name}} ")
  endforeach()
  if(CUDA_FIRST)
    string(APPEND settings "CMAKE_CUDA_ARCHITECTURES=${CMAKE_CUDA_ARCHITECTURES} ")
  endif()
  get_directory_property(options COMPILE_OPTIONS)
  set(${result} "${settings}${options}" PARENT_SCOPE)
endfunction()

function(check_settings)
  describe_settings(settings_after)
  if(NOT settings_after STREQUAL settings_before)
    message(FATAL_ERROR "braid changed the project's settings from\n${settings_before}\nto\n${settings_after}")
  endif()
endfunction()

describe_settings(settings_before)
cmake_language(DEFER CALL check_settings)
