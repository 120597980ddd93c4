pkg_check_modules(CORE_LIBS REQUIRED IMPORTED_TARGET
  jansson
  libarchive
  libdeflate
  libisal
  liblz4
  libpcre2-8
  libxxhash
  libzstd
  yaml-0.1)
# Only some distributions add a pkg-config file to snappy.
find_path(SNAPPY_INCLUDE_DIR snappy-c.h REQUIRED)
find_library(SNAPPY_LIBRARY snappy REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
# glibc has iconv, but where GNU libiconv is installed too, its header hides glibc's.
find_library(ICONV_LIBRARY iconv HINTS ${CORE_LIBS_LIBRARY_DIRS})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX /write/hdf5/library.c$)
add_library(fairway_core STATIC ${sources})
target_compile_definitions(fairway_core PUBLIC FAIRWAY_VERSION="${PROJECT_VERSION}")
target_include_directories(fairway_core PUBLIC ${CMAKE_SOURCE_DIR})
target_include_directories(fairway_core SYSTEM PUBLIC ${SNAPPY_INCLUDE_DIR})
target_link_libraries(fairway_core PUBLIC
  PkgConfig::CORE_LIBS ${SNAPPY_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS} m)
if(ICONV_LIBRARY)
  target_link_libraries(fairway_core PUBLIC ${ICONV_LIBRARY})
endif()

include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::CORE_LIBS)
check_symbol_exists(XXH3_64bits_dispatch xxh_x86dispatch.h HAVE_XXH_DISPATCH)
if(HAVE_XXH_DISPATCH)
  set_source_files_properties(base/hash.c PROPERTIES COMPILE_DEFINITIONS HAVE_XXH_DISPATCH)
endif()

add_library(fairway-hdf5 MODULE write/hdf5/library.c)
target_include_directories(fairway-hdf5 SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
target_link_libraries(fairway-hdf5 PRIVATE fairway_core ${HDF5_C_LIBRARIES})
set_target_properties(fairway_core fairway-hdf5 PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
set_target_properties(fairway-hdf5 PROPERTIES
  PREFIX "" OUTPUT_NAME hdf5 LIBRARY_OUTPUT_DIRECTORY ${FAIRWAY_HELPER_DIR})
install(TARGETS fairway-hdf5 DESTINATION libexec/fairway)

# Snappy takes a third of a typical run, and 1.2 is an eighth faster than Debian 12's 1.1. If
# scripts/build brought it, and the system's C++ runtime suits it, programs find this copy first.
set(own_snappy ${FAIRWAY_HELPER_DIR}/snappy)
file(GLOB brought ${FAIRWAY_CACHE}/snappy-*/lib/libsnappy.so.1)
if(brought)
  list(GET brought 0 brought)
  configure_file(${brought} ${own_snappy}/libsnappy.so.1 COPYONLY)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env LD_PRELOAD=./libsnappy.so.1 true
                  WORKING_DIRECTORY ${own_snappy} RESULT_VARIABLE unsuited)
  if(unsuited)
    file(REMOVE_RECURSE ${own_snappy})
  else()
    install(DIRECTORY ${own_snappy} DESTINATION libexec/fairway)
  endif()
endif()

# Users' Python runs these from beside the helper programs, in the build tree too.
file(GLOB runner CONFIGURE_DEPENDS map/fairway_runner/*.py)
foreach(file ${runner})
  get_filename_component(name ${file} NAME)
  configure_file(${file} ${FAIRWAY_HELPER_DIR}/fairway_runner/${name} COPYONLY)
endforeach()
install(FILES ${runner} DESTINATION libexec/fairway/fairway_runner)
