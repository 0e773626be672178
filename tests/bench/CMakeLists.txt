find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
foreach(script Compare Publish Speedups)
  if(Python3_FOUND)
    add_test(NAME Bench.${script} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/scripts.py ${script})
  else()
    add_test(NAME Bench.${script} COMMAND ${CMAKE_COMMAND} -E echo "skipped: needs Python 3.10")
    set_tests_properties(Bench.${script} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  endif()
endforeach()

# With CUDASTF it links to the driver, and may not start at all.
if(NOT TARGET braid-bench OR TARGET braid-bench-cudastf)
  return()
endif()
set(bench $<TARGET_FILE:braid-bench>)
braid_expect(Bench.NeedsAGpu 2 "no (driver|GPU|CUDA toolkit)" ${CMAKE_COMMAND} -E env CUDA_VISIBLE_DEVICES=-1 ${bench})
braid_expect(Bench.HostRefusesOtherGroups 2 "none of these groups runs on the host" ${bench} --host --only model)

braid_expect(Bench.RefusesAnUnknownShortcut 2 "without: warp-drive not in .*cycles" ${bench} --without warp-drive)
if(BRAID_HAS_CUDA)
  braid_expect(Bench.ChecksEachShortcutOnTheHost 0 "CPUs, without spinning.*Shortcut direct-driver-calls.*Shortcut feed-issuer"
               ${bench} --host --only shortcuts --without spinning)
  braid_expect(Bench.TimesOnlyTheNamedShortcuts 0 "CPUs Shortcut cycles" ${bench} --host --only shortcuts --shortcuts cycles)
  if(Python3_FOUND)
    add_test(NAME Bench.PrintsItsFinishedCasesWhenInterrupted
             COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/interrupted.py ${bench})
  endif()
endif()

get_target_property(definitions braid-bench COMPILE_DEFINITIONS)
if(BRAID_HAS_EXAMPLES IN_LIST definitions)
  braid_expect(Bench.ChecksTheExamplesOnTheHost 0
               "filter_signal:.*cold: plain.*conjugate_gradients:.*tile_filter:.*particles:.*graphs_by_hand:.*spectrogram:.*cold: braid"
               ${bench} --host --only filter-signal,conjugate-gradients,tile-filter,particles,explicit-graphs,spectrogram)
  set(failing_python ${CMAKE_CURRENT_BINARY_DIR}/imports-and-then-fails)
  file(GENERATE OUTPUT ${failing_python} CONTENT "#!/bin/sh\ntest \"$1\" = -c\n" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  braid_expect(Bench.GoesOnAfterAGroupFails 1 "group run-pytorch: .* failed.*\"name\": \"particles"
               ${bench} --host --only run-pytorch,particles --python ${failing_python} --json)
  if(Python3_FOUND)
    braid_expect(Bench.ScriptsReadItsJson 0 "0 of 4 rows are slower"
                 sh -c "\"$0\" --host --only particles --json >run.json && \"$1\" -B \"$2\" --before run.json --after run.json"
                 ${bench} ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/bench/scripts/compare.py)
  endif()
endif()
