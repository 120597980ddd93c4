# Only this program links libmicrohttpd, which would load a TLS library into every other command.
pkg_check_modules(MICROHTTPD IMPORTED_TARGET libmicrohttpd>=0.9.59)
if(NOT MICROHTTPD_FOUND)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(fairway-serve ${sources})
target_link_libraries(fairway-serve PRIVATE fairway_core PkgConfig::MICROHTTPD resolv)
set_target_properties(fairway-serve PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FAIRWAY_HELPER_DIR})
install(TARGETS fairway-serve DESTINATION libexec/fairway)
