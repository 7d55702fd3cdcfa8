// Processes that do random I/Os on a simulated clock. Their events then alternate as they would
// with a core for each, however few this machine has.
// Usage: interleaved processes|threads WRITERS EVENTS_OF_EACH
#include <sys/wait.h>
#include <unistd.h>
#include <shmtrace/shmtrace.hpp>

#include <array>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t kMostWriters = 64;
constexpr shmtrace::Group kGroup{"bdev", 3};
constexpr shmtrace::ObjectType kIo{"bdev_io", 'i'};
constexpr shmtrace::OwnerType kDisk{"disk", 'b'};

shmtrace::Tracepoint io_start{kGroup, "BDEV_IO_START", shmtrace::begins(kIo),
                              shmtrace::arg<std::uint64_t>("offset")};
shmtrace::Tracepoint io_done{kGroup, "BDEV_IO_DONE", shmtrace::ends(kIo),
                             shmtrace::arg<std::int64_t>("status")};

void work(unsigned lcore, unsigned seed, std::uint64_t events, std::uint64_t tsc) {
  static_cast<void>(shmtrace::attach_thread(lcore));
  const shmtrace::Owner disk(kDisk, "Nvme0n1");
  static std::array<std::array<std::uint64_t, 32>, kMostWriters> sizes_by_lcore;
  auto& sizes = sizes_by_lcore.at(lcore);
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
  if (argc != 4) return 2;
  const bool forks = std::string(argv[1]) == "processes";
  const std::uint64_t events = std::stoull(argv[3]);
  const shmtrace::Tracer tracer{{.name = "interleaved", .enable = "all"}};
  const std::uint64_t start = shmtrace::now();
  std::vector<std::jthread> threads;
  for (auto writer = static_cast<unsigned>(std::stoul(argv[2])); writer > 1; --writer) {
    if (!forks) {
      threads.emplace_back(work, writer - 1, writer, events, start);
    } else if (fork() == 0) {
      work(0, writer, events, start);
      return 0;
    }
  }
  work(0, 1, events, start);
  while (wait(nullptr) > 0) continue;
}
