if(NOT TARGET heat)
  return()
endif()

braid_expect(Examples.HeatTakesNoArguments 2 "usage" $<TARGET_FILE:heat> extra)

# The shuffled runs show a missing declaration.
add_test(NAME Examples.Heat COMMAND heat)
set_tests_properties(Examples.Heat PROPERTIES SKIP_REGULAR_EXPRESSION "no driver|no GPU")
foreach(mode streams graphs shuffled:1 shuffled:2)
  string(REPLACE ":" "_" name Examples.Heat.${mode})
  add_test(NAME ${name} COMMAND heat)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT BRAID_MODE=${mode} SKIP_REGULAR_EXPRESSION "no driver|no GPU")
endforeach()
