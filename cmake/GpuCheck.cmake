# The target gpu-check-programs builds what scripts/pack-gpu-check gathers, and gpu-check-programs.txt lists the files.
set(programs pantile_cli language test_api test_backend)
if(TARGET bench-gpu)
  list(APPEND programs bench-gpu)
endif()

add_custom_target(gpu-check-programs)
add_dependencies(gpu-check-programs ${programs})
list(TRANSFORM programs REPLACE "(.+)" "$<TARGET_FILE:\\1>\n")
string(JOIN "" listing ${programs})
file(GENERATE OUTPUT gpu-check-programs.txt CONTENT "${listing}")
