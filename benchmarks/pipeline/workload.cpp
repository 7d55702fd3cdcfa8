// Writes the events of I/Os that complete out of order, with random offsets and sizes.
// Usage: workload EVENTS [EVENTS_PER_SECOND]      Without a rate it runs at full speed.
#include <sched.h>
#include <shmtrace/shmtrace.hpp>

#include <array>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

namespace {

constexpr shmtrace::Group kGroup{"bdev", 3};
constexpr shmtrace::ObjectType kIo{"bdev_io", 'i'};
constexpr shmtrace::OwnerType kDisk{"disk", 'b'};

shmtrace::Tracepoint io_start{kGroup, "BDEV_IO_START", shmtrace::begins(kIo),
                              shmtrace::arg<std::uint64_t>("offset"),
                              shmtrace::arg<const void*>("queue")};
shmtrace::Tracepoint io_done{kGroup, "BDEV_IO_DONE", shmtrace::ends(kIo),
                             shmtrace::arg<std::int64_t>("status"),
                             shmtrace::arg<const void*>("queue")};

struct alignas(256) Io {
  shmtrace_owner disk;
  std::uint64_t size;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const std::uint64_t events = std::stoull(argv[1]);
  const double rate = argc > 2 ? std::stod(argv[2]) : 0;
  const shmtrace::Tracer tracer{{.name = "workload", .enable = "all"}};
  cpu_set_t own{};
  CPU_SET(sched_getcpu(), &own);
  sched_setaffinity(0, sizeof own, &own);
  const shmtrace::Status attached = shmtrace::attach_thread(0);
  if (!tracer || !attached) {
    static_cast<void>(
        std::fprintf(stderr, "%s%s\n", tracer.error().c_str(), attached.error().c_str()));
    return 1;
  }
  std::vector<shmtrace::Owner> disks;
  for (const char* name : {"Nvme0n1", "Nvme1n1", "Nvme2n1", "Nvme3n1"})
    disks.emplace_back(kDisk, name);

  std::array<Io, 32> ios{};
  std::mt19937_64 random(1);
  const auto start = std::chrono::steady_clock::now();
  for (std::uint64_t written = 0, next_look = 0; written < events; ++written) {
    const std::uint64_t bits = random();
    Io& io = ios[bits % ios.size()];
    if (io.size != 0) {
      SHMTRACE(io_done, {.owner = io.disk, .size = io.size, .object = &io}, 0, &ios);
      io.size = 0;
    } else {
      io = {disks[(bits >> 8) % disks.size()], std::uint64_t{4096} << ((bits >> 16) % 4)};
      SHMTRACE(io_start, {.owner = io.disk, .size = io.size, .object = &io}, (bits >> 40) * 4096,
               &ios);
    }
    if (rate == 0 || written < next_look) continue;
    next_look = written + 256;
    const auto due = start + std::chrono::duration<double>(static_cast<double>(written) / rate);
    while (std::chrono::steady_clock::now() < due) continue;
  }
}
