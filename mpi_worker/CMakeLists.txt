find_package(MPI COMPONENTS C)
if(NOT MPI_C_FOUND)
  return()
endif()

add_library(fairway_mpi STATIC channel.c layout.c master.c rank.c worker_rank.c)
target_link_libraries(fairway_mpi PUBLIC fairway_core PRIVATE MPI::MPI_C)

add_executable(fairway-mpi main.c)
target_link_libraries(fairway-mpi PRIVATE fairway_mpi)
set_target_properties(fairway-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FAIRWAY_HELPER_DIR})

install(TARGETS fairway-mpi DESTINATION libexec/fairway)
