#include "writer/runtime/process.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "writer/runtime/attach.hpp"
#include "writer/runtime/fork.hpp"

__thread shmtrace_thread shmtrace_this_thread __attribute__((tls_model("initial-exec")));
shmtrace_tracepoint shmtrace_stall_tracepoint;

namespace shmtrace::runtime {

static_assert(sizeof(shmtrace_thread) == 64);

void connect(shmtrace_tracepoint& tracepoint, std::uint32_t id,
             const abi::Switches& switches) noexcept {
  tracepoint.id = id;
  __atomic_store_n(&tracepoint.switch_distance,
                   SHMTRACE_BITS_OF(&switches[id]) - SHMTRACE_BITS_OF(&tracepoint),
                   __ATOMIC_RELEASE);
}

Process& process() {
  static Process* const instance = [] {
    auto* created = new Process;
    created->switches = static_cast<abi::Switches*>(map_private(abi::kMapAlignment));
    if (created->switches == nullptr) throw std::bad_alloc();
    pthread_key_create(&created->thread_exit_key, [](void*) { detach_thread(); });
    install_fork_handlers();
    connect(shmtrace_stall_tracepoint, SHMTRACE_ID_STALL, *created->switches);
    return created;
  }();
  return *instance;
}

bool map_switches(int fd) noexcept {
  const int kind = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED | MAP_POPULATE;
  // The kernel swaps the pages atomically. ThreadSanitizer's mmap() would take it for a store.
  return syscall(SYS_mmap, process().switches, abi::kMapAlignment, PROT_READ | PROT_WRITE,
                 kind | MAP_FIXED, fd, fd < 0 ? 0 : offsetof(abi::Head, switches)) != -1;
}

}  // namespace shmtrace::runtime
