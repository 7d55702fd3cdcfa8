// Processes for the recorder to follow.
// Usage: family_program service | exec | workers COUNT | ticks
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <shmtrace/shmtrace.hpp>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <string>

namespace {

constexpr shmtrace::Group kFamily{"family", 1};
constexpr shmtrace::ObjectType kCall{"call", 'c'};
constexpr shmtrace::ObjectType kJob{"job", 'j'};
shmtrace::Tracepoint call_sent{kFamily, "CALL_SENT", shmtrace::begins(kCall)};
shmtrace::Tracepoint call_done{kFamily, "CALL_DONE", shmtrace::ends(kCall)};
shmtrace::Tracepoint job_new{kFamily, "JOB_NEW", shmtrace::begins(kJob),
                             shmtrace::remote_parent("call", kCall)};
shmtrace::Tracepoint job_done{kFamily, "JOB_DONE", shmtrace::ends(kJob)};
shmtrace::Tracepoint tick{kFamily, "TICK", shmtrace::arg<std::uint64_t>("n")};

bool pass(int socket, std::uint64_t id) { return write(socket, &id, sizeof id) > 0; }

/// Ten calls to a forked server, which makes its own segment on its first event.
int run_service() {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) != 0) return 1;
  const bool is_server = fork() == 0;
  close(sockets[is_server ? 0 : 1]);
  for (std::uint64_t id = 1, got = 0; id <= 10; ++id) {
    if (is_server) {
      if (read(sockets[1], &got, sizeof got) <= 0) return 1;
      SHMTRACE(job_new, {.object = 7}, got);
      SHMTRACE(job_done, {.object = 7});
      if (!pass(sockets[1], got)) return 1;
    } else {
      SHMTRACE(call_sent, {.object = id});
      if (!pass(sockets[0], id) || read(sockets[0], &got, sizeof got) <= 0) return 1;
      SHMTRACE(call_done, {.object = id});
    }
  }
  return is_server || wait(nullptr) > 0 ? 0 : 1;
}

struct Worker {
  pid_t pid = 0;
  std::atomic<std::uint64_t> written = 0;
};

/// An endless one goes on until it is killed.
void start(Worker& worker, std::uint64_t events, bool is_endless) {
  if (const pid_t pid = fork(); pid != 0) {
    worker.pid = pid;
    return;
  }
  for (std::uint64_t n = 0; n < events || is_endless; worker.written = ++n) {
    SHMTRACE(tick, {}, n);
    if (n % 256 == 0) usleep(1000);
  }
  _exit(0);
}

/// Kills and replaces every fourth. Prints each worker's id and the events that it knows of.
int run_workers(std::size_t count) {
  constexpr std::uint64_t kEvents = 1000;
  void* memory = mmap(nullptr, 2 * count * sizeof(Worker), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return 1;
  auto* workers = static_cast<Worker*>(memory);
  std::size_t started = 0;
  for (; started < count; ++started) start(workers[started], kEvents + started, started % 4 == 0);
  for (std::size_t index = 0; index < count; index += 4) {
    while (workers[index].written < kEvents) usleep(1000);
    kill(workers[index].pid, SIGKILL);
    start(workers[started++], kEvents, false);
  }
  while (wait(nullptr) > 0) continue;
  for (std::size_t index = 0; index < started; ++index)
    std::printf("%d %lu\n", workers[index].pid, workers[index].written.load());
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string way = argc > 1 ? argv[1] : "";
  const shmtrace::Tracer tracer{{.name = "family", .enable = "all"}};
  if (way == "service") return run_service();
  if (way == "workers" && argc > 2) return run_workers(std::stoul(argv[2]));
  // Otherwise it ticks once, and then for each byte of its input.
  SHMTRACE(tick, {}, 0);
  if (way == "exec") return execl(argv[0], argv[0], "service", nullptr);
  for (std::uint64_t n = 1; std::puts("ready") >= 0 && std::fflush(stdout) == 0; ++n) {
    if (std::getchar() == EOF) break;
    SHMTRACE(tick, {}, n);
  }
  return 0;
}
