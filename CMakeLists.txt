cmake_minimum_required(VERSION 3.18)
project(fairway VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "turns raw files into partitioned tables, on a laptop or a Slurm cluster")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")

option(FAIRWAY_WERROR "Treat warnings as errors" OFF)
option(FAIRWAY_TESTS "Build the unit tests, and the programs that the other tests use" OFF)
option(FAIRWAY_FUZZ "Build the fuzzers, and everything with their instrumentation (needs clang)" OFF)
set(FAIRWAY_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes)
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 9)
  add_compile_options(-Wno-missing-field-initializers) # it warns of designated ones too
endif()
add_compile_definitions(_GNU_SOURCE)
if(FAIRWAY_WERROR)
  add_compile_options(-Werror)
endif()
if(FAIRWAY_FUZZ)
  set(FAIRWAY_SANITIZE fuzzer-no-link,address,undefined)
endif()
if(FAIRWAY_SANITIZE)
  add_compile_options(-O1 -fsanitize=${FAIRWAY_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${FAIRWAY_SANITIZE})
endif()
add_link_options(LINKER:--as-needed)

# The build tree has the installed tree's shape, so programs find their helpers in one way.
set(FAIRWAY_BIN_DIR ${CMAKE_BINARY_DIR}/bin)
set(FAIRWAY_HELPER_DIR ${CMAKE_BINARY_DIR}/libexec/fairway)
# Installed programs remember where a site's libraries are, and so run with no module loaded.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../libexec/fairway/snappy" "$ORIGIN/snappy")
# Otherwise CMake pads the path with empty entries, each of which means the working folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
# Others must be able to enter what an admin with a strict umask installs.
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# Where scripts/build keeps what it brings from conda-forge.
if(NOT "$ENV{FAIRWAY_CACHE}" STREQUAL "")
  set(FAIRWAY_CACHE $ENV{FAIRWAY_CACHE})
elseif(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(FAIRWAY_CACHE $ENV{XDG_CACHE_HOME}/fairway)
else()
  set(FAIRWAY_CACHE $ENV{HOME}/.cache/fairway)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/embed.cmake)

add_subdirectory(core)
foreach(part slurm orchestrator mpi_worker sql serve)
  if(EXISTS ${CMAKE_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
include(cmake/packaging.cmake)
include(cmake/summary.cmake)

if(FAIRWAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(FAIRWAY_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
