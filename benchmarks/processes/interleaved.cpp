// Processes that do random I/Os on a simulated clock. Their events then alternate as they would
// with a core for each, however few this machine has.
// Usage: interleaved PROCESSES EVENTS_OF_EACH
#include <sys/wait.h>
#include <unistd.h>
#include <shmtrace/shmtrace.hpp>

#include <array>
#include <random>
#include <string>

namespace {

constexpr shmtrace::Group kGroup{"bdev", 3};
constexpr shmtrace::ObjectType kIo{"bdev_io", 'i'};
constexpr shmtrace::OwnerType kDisk{"disk", 'b'};

shmtrace::Tracepoint io_start{kGroup, "BDEV_IO_START", shmtrace::begins(kIo),
                              shmtrace::arg<std::uint64_t>("offset")};
shmtrace::Tracepoint io_done{kGroup, "BDEV_IO_DONE", shmtrace::ends(kIo),
                             shmtrace::arg<std::int64_t>("status")};

void work(std::uint64_t seed, std::uint64_t events, std::uint64_t tsc) {
  static_cast<void>(shmtrace::attach_thread(0));
  const shmtrace::Owner disk(kDisk, "Nvme0n1");
  std::array<std::uint64_t, 32> sizes{};
  std::mt19937_64 random(seed);
  for (; events > 0; --events) {
    const std::uint64_t bits = random();
    std::uint64_t& size = sizes[bits % sizes.size()];
    tsc += 100 + (bits >> 20) % 4096;
    if (size != 0) {
      SHMTRACE(io_done, {.owner = disk, .size = size, .object = &size, .tsc = tsc}, 0);
      size = 0;
    } else {
      size = std::uint64_t{4096} << ((bits >> 16) % 4);
      SHMTRACE(io_start, {.owner = disk, .size = size, .object = &size, .tsc = tsc},
               (bits >> 40) * 4096);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const shmtrace::Tracer tracer{{.name = "interleaved", .enable = "all"}};
  const std::uint64_t start = shmtrace::now();
  for (std::uint64_t process = std::stoull(argv[1]); process > 1; --process) {
    if (fork() == 0) {
      work(process, std::stoull(argv[2]), start);
      return 0;
    }
  }
  work(1, std::stoull(argv[2]), start);
  while (wait(nullptr) > 0) continue;
}
