shmtrace_library(
  SOURCES attach.cpp checks.cpp clock.cpp defined.cpp fork.cpp hooks.cpp lifecycle.cpp options.cpp
    owners.cpp process.cpp registry.cpp segment_file.cpp session.cpp sites.cpp status.cpp
    switches.cpp write.cpp
  USES base shared/catalog shared/filter_vm shared/filter shared/control
  PACKAGES Threads::Threads)

# Both public libraries hold the objects of the whole writing side, so that each stands alone.
foreach(part writer_runtime shared_control shared_filter shared_filter_vm shared_catalog base)
  list(APPEND objects $<TARGET_OBJECTS:shmtrace_${part}>)
endforeach()
add_library(shmtrace_shared SHARED ${objects})
add_library(shmtrace_static STATIC ${objects})
add_library(shmtrace::shmtrace ALIAS shmtrace_shared)
add_library(shmtrace::static ALIAS shmtrace_static)

foreach(target shmtrace_shared shmtrace_static)
  add_dependencies(${target} shmtrace_writer_runtime)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME shmtrace LINKER_LANGUAGE CXX)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_link_libraries(${target} PUBLIC Threads::Threads)
endforeach()

set_target_properties(shmtrace_static PROPERTIES EXPORT_NAME static)
target_link_libraries(shmtrace_static INTERFACE stdc++ m)  # For programs in C.

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(shmtrace_shared PROPERTIES
  EXPORT_NAME shmtrace
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${exports})
# Never unloaded, since threads keep its TLS and handlers; bound at once, since a signal handler may
# be the first to call in.
target_link_options(shmtrace_shared PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete LINKER:-z,now)

install(TARGETS shmtrace_shared shmtrace_static EXPORT shmtrace)
