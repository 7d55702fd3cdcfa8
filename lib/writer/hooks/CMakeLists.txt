shmtrace_library(
  SOURCES call_filter.cpp call_stack.cpp hooks.cpp mappings.cpp modules.cpp names.cpp
    stack_tracer.cpp thread.cpp
  USES base shared/filter_vm shared/control writer/runtime)
# The hooks' place decides how fast they are fetched.
target_compile_options(shmtrace_writer_hooks PRIVATE -falign-functions=64)

# Only shared, so that it can be preloaded, and so that every module of a process finds one copy.
add_library(shmtrace_functions SHARED $<TARGET_OBJECTS:shmtrace_writer_hooks>)
add_library(shmtrace::functions ALIAS shmtrace_functions)
# libsupc++ has the one demangler that does not allocate. It comes last, so it supplies nothing else.
target_link_libraries(shmtrace_functions
  PUBLIC shmtrace::shmtrace
  PRIVATE shmtrace_shared_filter_vm shmtrace_base ${CMAKE_DL_LIBS} -lstdc++ supc++)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(shmtrace_functions PROPERTIES
  OUTPUT_NAME shmtrace-functions
  EXPORT_NAME functions
  LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  INSTALL_RPATH "$ORIGIN"  # Preloaded by its path, it must find libshmtrace beside it.
  LINK_DEPENDS ${exports})
target_link_options(shmtrace_functions PRIVATE
  LINKER:--version-script=${exports} LINKER:-z,nodelete LINKER:-z,now)
# Under LTO no object calls the hooks yet when --as-needed decides to drop their library.
target_link_options(shmtrace_functions INTERFACE
  "SHELL:-Wl,--push-state,--no-as-needed \"$<TARGET_LINKER_FILE:shmtrace::functions>\" -Wl,--pop-state")

install(TARGETS shmtrace_functions EXPORT shmtrace)
