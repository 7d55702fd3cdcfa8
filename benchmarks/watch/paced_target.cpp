// Writes two layers of I/O at queue depth 128 and a set rate, and slows one I/O halfway.
// Usage: paced_target MILLION_EVENTS_PER_SECOND SECONDS
#include <shmtrace/shmtrace.hpp>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

using Clock = std::chrono::steady_clock;

constexpr shmtrace::Group kGroup{"io", 1};
constexpr shmtrace::ObjectType kRequest{"request", 'r'};
constexpr shmtrace::ObjectType kBlockIo{"bdev_io", 'i'};
constexpr shmtrace::OwnerType kDisk{"disk", 'b'};
shmtrace::Tracepoint request_new{kGroup, "REQ_NEW", shmtrace::begins(kRequest),
                                 shmtrace::arg<std::uint64_t>("lba")};
shmtrace::Tracepoint request_executing{kGroup, "REQ_EXECUTING", shmtrace::step(kRequest)};
shmtrace::Tracepoint request_done{kGroup, "REQ_DONE", shmtrace::ends(kRequest)};
shmtrace::Tracepoint io_start{kGroup, "IO_START", shmtrace::begins(kBlockIo),
                              shmtrace::arg<std::uint64_t>("lba"),
                              shmtrace::parent("ctx", kRequest)};
shmtrace::Tracepoint io_done{kGroup, "IO_DONE", shmtrace::ends(kBlockIo),
                             shmtrace::arg<std::int32_t>("status")};

constexpr double kEventsPerIo = 5;
constexpr double kSlowSeconds = 0.3;

struct Io {
  std::array<char, 200> request;
  std::array<char, 312> block;
};

void start(Io& io, const shmtrace::Owner& disk, std::uint64_t lba) {
  SHMTRACE(request_new, {.object = &io.request}, lba);
  SHMTRACE(request_executing, {.object = &io.request});
  SHMTRACE(io_start, {.owner = disk, .size = 4096, .object = &io.block}, lba, &io.request);
}

void finish(Io& io, const shmtrace::Owner& disk) {
  SHMTRACE(io_done, {.owner = disk, .object = &io.block}, 0);
  SHMTRACE(request_done, {.object = &io.request});
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: paced_target MILLION_EVENTS_PER_SECOND SECONDS\n", stderr);
    return 2;
  }
  const double rate = std::strtod(argv[1], nullptr) * 1e6;
  const double seconds = std::strtod(argv[2], nullptr);
  const shmtrace::Tracer tracer{{.name = "paced", .enable = "all"}};
  shmtrace::attach_thread(0);
  const shmtrace::Owner disk{kDisk, "Nvme0n1"};

  static std::array<Io, 128> queue;
  std::uint64_t count = 0;
  for (Io& io : queue) start(io, disk, 0);
  const Clock::time_point begin = Clock::now();
  double elapsed = 0;
  while ((elapsed = std::chrono::duration<double>(Clock::now() - begin).count()) < seconds) {
    if (static_cast<double>(count) * kEventsPerIo > elapsed * rate) continue;
    const bool holds_one = elapsed > seconds / 2 && elapsed < seconds / 2 + kSlowSeconds;
    for (std::size_t i = holds_one ? 1 : 0; i < queue.size(); ++i) {
      finish(queue[i], disk);
      start(queue[i], disk, ++count * 0x9e3779b97f4a7c15 >> 40);
    }
  }
  for (Io& io : queue) finish(io, disk);
  const double events = static_cast<double>(count + queue.size()) * kEventsPerIo;
  std::printf("wrote %.0f events, %.1f million a second\n", events, events / elapsed / 1e6);
}
