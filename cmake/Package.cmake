# Manual pages, completion, the docs, and the Debian package that `cpack` makes.

if(NOT CMAKE_CROSSCOMPILING)
  set(manuals ${PROJECT_BINARY_DIR}/man1)
  add_custom_command(OUTPUT ${manuals}/shmtrace.1
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/make-manuals.sh $<TARGET_FILE_DIR:shmtrace> ${manuals}
    DEPENDS shmtrace shmtrace_record ${PROJECT_SOURCE_DIR}/scripts/make-manuals.sh)
  add_custom_target(manuals ALL DEPENDS ${manuals}/shmtrace.1)
  install(DIRECTORY ${manuals} TYPE MAN OPTIONAL)
endif()

foreach(tool shmtrace shmtrace_record)
  install(FILES ${PROJECT_SOURCE_DIR}/scripts/completion.bash
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ${tool})
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "the shmtrace authors" CACHE STRING "The package's Maintainer field")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
