find_package(MPI QUIET COMPONENTS CXX)
if(NOT TARGET ranks OR NOT MPIEXEC_EXECUTABLE)
  add_test(NAME Examples.Ranks COMMAND ${CMAKE_COMMAND} -E echo "skipped: MPI or its mpirun was not found")
  set_tests_properties(Examples.Ranks PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
  return()
endif()

# The ranks stay on this machine's shared memory and loopback, and may be root's and outnumber the cores.
set(on_this_machine
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_osc=sm
    OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm_rsh_agent= HWLOC_COMPONENTS=-gl NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
set(program $<TARGET_FILE:ranks>)
function(braid_expect_of_ranks name status output)
  braid_expect(Examples.Ranks${name} ${status} "${output}" ${MPIEXEC_EXECUTABLE} ${ARGN})
  set_tests_properties(Examples.Ranks${name} PROPERTIES TIMEOUT 60 ENVIRONMENT "${on_this_machine};CUDA_VISIBLE_DEVICES=-1")
endfunction()

# Each word reads the same in either byte order. Three ranks get two chunks each, and unequal parts.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/ranks)
string(REPEAT "abbacddcxyyxmnnmpqqp" 700001 words)
file(WRITE ${folder}/long "${words}")
file(WRITE ${folder}/two "abbacddc")
file(WRITE ${folder}/ragged "abbacd")
file(WRITE ${folder}/empty "")

set(checksum "Checksum 12144222176782875139")
braid_expect_of_ranks(Two 0 "1750003 words from word 0, on the host.*1750002 words from word 1750003.*${checksum}, combined by MPI.*agree"
                      -n 2 ${program} ${folder}/long)
braid_expect_of_ranks(Three 0 "Rank 2 1166668 words from word 2333337.*${checksum}.*agree" -n 3 ${program} ${folder}/long)
braid_expect_of_ranks(OutnumberTheWords 0 "Rank 2 0 words.*Checksum 4968885031,.*agree" -n 3 ${program} ${folder}/two)
braid_expect_of_ranks(ShareAnEmptyFile 0 "Checksum 0,.*agree" -n 2 ${program} ${folder}/empty)

braid_expect_of_ranks(NeedAFile 2 "usage.*usage" -n 2 ${program})
braid_expect_of_ranks(AllNameAMissingFile 2 "cannot open.*cannot open" -n 2 ${program} ${folder}/absent)
braid_expect_of_ranks(RefuseAPartialWord 2 "inside a word: its 6 bytes.*inside a word" -n 2 ${program} ${folder}/ragged)
braid_expect_of_ranks(RefuseAFolder 2 "not a regular file.*not a regular file" -n 2 ${program} ${folder})
braid_expect_of_ranks(StopWhenOneFails 2 "since rank 2 failed: cannot open.*since rank 2 failed: cannot open"
                      -n 2 ${program} ${folder}/long : -n 1 ${program} ${folder}/absent)
braid_expect_of_ranks(RefuseFilesOfTwoLengths 2 "since rank 1 failed: .*must read the same file"
                      -n 1 ${program} ${folder}/long : -n 1 ${program} ${folder}/two)
file(WRITE ${folder}/other_two "abbaxyyx")
braid_expect_of_ranks(NoticeAWrongChecksum 1 "DIFFER" -n 1 ${program} ${folder}/two : -n 1 ${program} ${folder}/other_two)

if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
  add_test(NAME Examples.RanksCombineWithNccl COMMAND ${MPIEXEC_EXECUTABLE} -n 1 ${program} ${folder}/long)
  set_tests_properties(Examples.RanksCombineWithNccl PROPERTIES TIMEOUT 120 ENVIRONMENT "${on_this_machine}"
                       PASS_REGULAR_EXPRESSION "${checksum}, combined by NCCL.*agree" SKIP_REGULAR_EXPRESSION "the host device")
endif()
