// Gives the number of the tracer's descriptor to the file "bystander" at the worst moment: after
// the runtime has checked it, and before it makes a duplicate. Exits with 0 if that moment came.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <shmtrace/shmtrace.hpp>

#include <cstdarg>
#include <utility>

namespace {

constexpr shmtrace::Group kGroup{"life", 1};
shmtrace::Tracepoint<> tick{kGroup, "TICK"};
int bystander = -1;

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
extern "C" [[gnu::visibility("default")]] int fcntl(int fd, int command, ...) {
  std::va_list rest;
  va_start(rest, command);
  const long argument = va_arg(rest, long);
  va_end(rest);
  if (command == F_DUPFD_CLOEXEC && bystander >= 0) dup2(std::exchange(bystander, -1), fd);
  return static_cast<int>(syscall(SYS_fcntl, fd, command, argument));
}

int main() {
  const shmtrace::Tracer tracer{{.name = "reused", .enable = "all"}};
  bystander = open("bystander", O_RDWR);
  if (bystander < 0) return 2;
  SHMTRACE(tick, {});
  return bystander < 0 ? 0 : 1;
}
