# Manual pages, completion, the docs, systemd units, alert rules, and the Debian package that `cpack` makes.

# All that `cmake --install` needs, without the examples, tests and benchmarks.
add_custom_target(installable)
function(shmtrace_add_to_installable directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  get_directory_property(subdirectories DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(target IN LISTS targets)
    add_dependencies(installable ${target})
  endforeach()
  foreach(subdirectory IN LISTS subdirectories)
    shmtrace_add_to_installable(${subdirectory})
  endforeach()
endfunction()
shmtrace_add_to_installable(lib)
shmtrace_add_to_installable(apps)

if(NOT CMAKE_CROSSCOMPILING)
  set(manuals ${PROJECT_BINARY_DIR}/man1)
  add_custom_command(OUTPUT ${manuals}/shmtrace.1
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/make-manuals.sh $<TARGET_FILE_DIR:shmtrace> ${manuals}
    DEPENDS shmtrace shmtrace_record ${PROJECT_SOURCE_DIR}/scripts/make-manuals.sh)
  add_custom_target(manuals ALL DEPENDS ${manuals}/shmtrace.1)
  add_dependencies(installable manuals)
  install(DIRECTORY ${manuals} TYPE MAN)
endif()

foreach(tool shmtrace shmtrace_record)
  install(FILES ${PROJECT_SOURCE_DIR}/scripts/completion.bash
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ${tool})
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/packaging/alerts.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/shmtrace)
# systemd looks in lib/ on every architecture.
install(FILES
  ${PROJECT_SOURCE_DIR}/packaging/shmtrace-metrics@.service
  ${PROJECT_SOURCE_DIR}/packaging/shmtrace-watch@.service
  DESTINATION lib/systemd/system)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "the shmtrace authors" CACHE STRING "The package's Maintainer field")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
