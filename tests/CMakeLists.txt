pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fairway_core fairway_slurm PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

if(TARGET fairway_mpi)
  add_executable(drill mpi/drill.c)
  target_link_libraries(drill PRIVATE fairway_mpi)
endif()

# Preloaded ahead of any sanitizer's runtime, so it cannot depend on one.
add_library(fault_shim MODULE faults/fault_shim.c)
target_compile_options(fault_shim PRIVATE -fno-sanitize=all)
target_link_options(fault_shim PRIVATE -fno-sanitize=all)
target_link_libraries(fault_shim PRIVATE ${CMAKE_DL_LIBS})
