add_library(fairway_slurm STATIC
  allocation.c controller.c job_end.c partition.c sbatch.c script.c sizing.c)
target_link_libraries(fairway_slurm PUBLIC fairway_core)
fairway_embed(fairway_slurm job_script_template job.sbatch.in)

# libslurm exits or stalls on a bad config, and its soname changes with each release of Slurm, so
# only this small program links it.
find_path(SLURM_INCLUDE_DIR slurm/slurm.h)
find_library(SLURM_LIBRARY slurm)
if(SLURM_INCLUDE_DIR AND SLURM_LIBRARY)
  add_executable(fairway-slurm helper.c)
  target_include_directories(fairway-slurm SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
  target_link_libraries(fairway-slurm PRIVATE fairway_core ${SLURM_LIBRARY})
  set_target_properties(fairway-slurm PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FAIRWAY_HELPER_DIR})
  install(TARGETS fairway-slurm DESTINATION libexec/fairway)
endif()

install(PROGRAMS slurm-sandbox DESTINATION share/fairway/slurm)
install(DIRECTORY examples DESTINATION share/fairway/slurm)
