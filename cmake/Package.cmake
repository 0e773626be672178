# What `cpack` makes of the installed files: an archive, and a .deb where dpkg's tools are there.

set(braid_flavour host)
if(BRAID_HAS_CUDA)
  set(braid_flavour cuda${CUDAToolkit_VERSION_MAJOR})
  # The toolkit may come from elsewhere, and most of the command works without it.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS cuda-toolkit-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
endif()

set(CPACK_GENERATOR TGZ)
find_program(braid_shlibdeps dpkg-shlibdeps NO_CACHE)
if(braid_shlibdeps)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_VENDOR "The braid project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_DESCRIPTION "A C++20 library that runs GPU work as concurrently as its accesses allow,
and a command that records, explains and simulates CUDA programs.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME braid-${PROJECT_VERSION}-${braid_flavour}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# Whatever the builder's umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RELEASE ${braid_flavour})
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build/" "^${PROJECT_BINARY_DIR}/")

include(CPack)
