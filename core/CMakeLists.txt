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
add_library(fairway_core STATIC ${sources})
target_compile_definitions(fairway_core PUBLIC FAIRWAY_VERSION="${PROJECT_VERSION}")
target_include_directories(fairway_core PUBLIC ${CMAKE_SOURCE_DIR})
target_include_directories(fairway_core SYSTEM PUBLIC ${HDF5_INCLUDE_DIRS} ${SNAPPY_INCLUDE_DIR})
target_link_libraries(fairway_core PUBLIC
  PkgConfig::CORE_LIBS ${HDF5_C_LIBRARIES} ${SNAPPY_LIBRARY} Threads::Threads m)
if(ICONV_LIBRARY)
  target_link_libraries(fairway_core PUBLIC ${ICONV_LIBRARY})
endif()

# Users' Python runs these from beside the helper programs, in the build tree too.
file(GLOB runner CONFIGURE_DEPENDS map/fairway_runner/*.py)
foreach(file ${runner})
  get_filename_component(name ${file} NAME)
  configure_file(${file} ${FAIRWAY_HELPER_DIR}/fairway_runner/${name} COPYONLY)
endforeach()
install(FILES ${runner} DESTINATION libexec/fairway/fairway_runner)
