# Runs the configure-time checks against a stand-in for nvcc that has the given RELEASE and COMPLAINT.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/../../cmake/CheckToolkit.cmake)

if(DEFINED LOCAL_GPUS)
  braid_pick_architectures(picked "${LOCAL_GPUS}" "sm_61\nsm_75\nsm_86\nsm_90\n")
  string(REPLACE ";" " " picked "${picked}")
  message("picked ${picked}.")
  return()
endif()

file(WRITE ${FOLDER}/nvcc "#!/bin/sh\n[ \"$1\" = --version ] && echo 'release ${RELEASE}, V' && exit\necho '${COMPLAINT}'\nexit 1\n")
file(CHMOD ${FOLDER}/nvcc PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
braid_check_toolkit(${FOLDER}/nvcc g++ ${FOLDER})
