# One program for each tracer that is installed. Each is driver.h around that tracer's calls.
function(shmtrace_peer name library)
  add_executable(peer_${name} ${ARGN})
  target_include_directories(peer_${name} PRIVATE .)
  target_link_libraries(peer_${name} PRIVATE ${library} shmtrace_headers Threads::Threads)
  target_compile_definitions(peer_${name} PRIVATE _GNU_SOURCE)
  target_compile_options(peer_${name} PRIVATE -O2 -falign-functions=64)
  set_target_properties(peer_${name} PROPERTIES UNITY_BUILD OFF)
endfunction()

shmtrace_peer(shmtrace shmtrace::shmtrace with_shmtrace.c)

pkg_check_modules(LTTNG QUIET IMPORTED_TARGET lttng-ust>=2.13)
if(LTTNG_FOUND)
  shmtrace_peer(lttng PkgConfig::LTTNG with_lttng.c)
endif()

pkg_check_modules(DPDK QUIET IMPORTED_TARGET libdpdk)
if(DPDK_FOUND)
  shmtrace_peer(dpdk PkgConfig::DPDK with_dpdk.c dpdk_events.c dpdk_start.c)
  target_compile_definitions(peer_dpdk PRIVATE ALLOW_EXPERIMENTAL_API)
endif()
