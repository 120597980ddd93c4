# DuckDB may need a newer C++ runtime than the system's, and takes much memory, so only this
# program links it. It is looked for under DuckDB_ROOT, then where scripts/build puts it, then in
# the usual places.
option(FAIRWAY_SQL "Build the DuckDB helper, if DuckDB is found" ON)
file(GLOB cached ${FAIRWAY_CACHE}/duckdb-*)
find_path(DUCKDB_INCLUDE_DIR duckdb.h HINTS ${DuckDB_ROOT} ${cached} PATH_SUFFIXES include)
find_library(DUCKDB_LIBRARY duckdb HINTS ${DuckDB_ROOT} ${cached} PATH_SUFFIXES lib)
if(NOT FAIRWAY_SQL OR NOT DUCKDB_INCLUDE_DIR OR NOT DUCKDB_LIBRARY)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(fairway-sql ${sources})
target_include_directories(fairway-sql SYSTEM PRIVATE ${DUCKDB_INCLUDE_DIR})
get_filename_component(duckdb_dir ${DUCKDB_LIBRARY} DIRECTORY)
target_link_libraries(fairway-sql PRIVATE "-Wl,${DUCKDB_LIBRARY}" fairway_core)
# An RPATH, unlike a RUNPATH, also holds for indirect needs, and beats a module's LD_LIBRARY_PATH.
target_link_options(fairway-sql PRIVATE LINKER:--disable-new-dtags LINKER:--allow-shlib-undefined)
set_target_properties(fairway-sql PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${FAIRWAY_HELPER_DIR}
  INSTALL_RPATH "$ORIGIN/duckdb")
file(CREATE_LINK ${duckdb_dir} ${FAIRWAY_HELPER_DIR}/duckdb SYMBOLIC)
install(TARGETS fairway-sql DESTINATION libexec/fairway)

# The installed tree takes DuckDB along, with the libraries that came with it, so that it can move.
install(CODE "
  file(GET_RUNTIME_DEPENDENCIES LIBRARIES [[${DUCKDB_LIBRARY}]]
       RESOLVED_DEPENDENCIES_VAR needed UNRESOLVED_DEPENDENCIES_VAR unused
       CONFLICTING_DEPENDENCIES_PREFIX unused POST_EXCLUDE_REGEXES ^/lib ^/usr/lib)
  file(INSTALL [[${DUCKDB_LIBRARY}]] \${needed} FOLLOW_SYMLINK_CHAIN
       DESTINATION \${CMAKE_INSTALL_PREFIX}/libexec/fairway/duckdb)")
