# Ends the configuration by saying which optional parts are left out, and how to get each.

function(fairway_part target name loss remedy)
  if(TARGET ${target})
    message(STATUS "fairway: with ${name}")
  else()
    message(NOTICE "fairway: WITHOUT ${name}, so ${loss}.\n  To add it, ${remedy}.")
  endif()
endfunction()

fairway_part(fairway-mpi MPI "a job runs on one node"
  "load or install Open MPI, or set MPI_C_COMPILER to its mpicc")
fairway_part(fairway-slurm libslurm "jobs are submitted, but not fitted to a partition or shrunk"
  "install Slurm's development files, or add Slurm's prefix to CMAKE_PREFIX_PATH")
fairway_part(fairway-sql DuckDB "there is no SQL, and no JSON or Parquet input"
  "set DuckDB_ROOT to a folder that holds include/duckdb.h and lib/libduckdb.so")
fairway_part(fairway-serve libmicrohttpd "there is no REST server"
  "install its development files, or add its prefix to CMAKE_PREFIX_PATH")
