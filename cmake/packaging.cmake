# What `cmake --install` adds to the programs, and the packages that cpack makes of it all.

set(share ${CMAKE_BINARY_DIR}/share)
add_custom_command(
  OUTPUT ${share}/man/man1/fairway.1
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}/man
  COMMAND fairway reference ${share}
  DEPENDS fairway
  VERBATIM)
add_custom_target(reference ALL DEPENDS ${share}/man/man1/fairway.1)
configure_file(cmake/modulefile.in ${share}/fairway/modulefiles/fairway/${PROJECT_VERSION} @ONLY)

install(DIRECTORY ${share}/ DESTINATION share)
# The site's config is only an example: installing never touches etc/.
install(DIRECTORY configs DESTINATION share/fairway)
install(DIRECTORY docs DESTINATION share/doc/fairway)
install(FILES README.md LICENSE DESTINATION share/doc/fairway)

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The fairway maintainers" CACHE STRING "The .deb's Maintainer field")
set(CPACK_PACKAGE_FILE_NAME fairway-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin, python3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "slurm-client")
set(CPACK_PACKAGE_DESCRIPTION
    "fairway converts delimited, fixed-width and compressed files into Parquet or\n\
HDF5, on threads or on MPI ranks in a Slurm job, and runs functions and\n\
commands over many inputs in the same way.")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
