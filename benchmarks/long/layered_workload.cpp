// Two threads, each with 32 requests in flight that pass through three layers in random order.
// Usage: layered_workload EVENTS [EVENTS_PER_SECOND]      Without a rate it runs at full speed.
#include <shmtrace/shmtrace.hpp>

#include <array>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>
#include <thread>

namespace {

constexpr shmtrace::Group kGroup{"storage", 3};
constexpr shmtrace::ObjectType kRequest{"request", 'r'};
constexpr shmtrace::ObjectType kIo{"bdev_io", 'i'};
constexpr shmtrace::ObjectType kCommand{"command", 'n'};

shmtrace::Tracepoint request_new{kGroup, "REQ_NEW", shmtrace::begins(kRequest),
                                 shmtrace::arg<std::uint64_t>("offset")};
shmtrace::Tracepoint request_executing{kGroup, "REQ_EXECUTING", shmtrace::step(kRequest)};
shmtrace::Tracepoint request_executed{kGroup, "REQ_EXECUTED", shmtrace::step(kRequest)};
shmtrace::Tracepoint request_done{kGroup, "REQ_DONE", shmtrace::ends(kRequest)};
shmtrace::Tracepoint io_start{kGroup, "BDEV_IO_START", shmtrace::begins(kIo),
                              shmtrace::parent("ctx", kRequest)};
shmtrace::Tracepoint io_done{kGroup, "BDEV_IO_DONE", shmtrace::ends(kIo)};
shmtrace::Tracepoint command_submit{kGroup, "NVME_SUBMIT", shmtrace::begins(kCommand),
                                    shmtrace::parent("ctx", kIo)};
shmtrace::Tracepoint command_complete{kGroup, "NVME_COMPLETE", shmtrace::ends(kCommand),
                                      shmtrace::arg<std::int64_t>("status")};

struct alignas(256) Request {
  unsigned turn = 0;
  alignas(64) char io = 0;
  alignas(64) char command = 0;
};

/// Writes two events.
void advance(Request& request, std::uint64_t bits) {
  switch (request.turn++ % 4) {
    case 0:
      SHMTRACE(request_new, {.size = 4096, .object = &request}, (bits >> 40) * 4096);
      SHMTRACE(request_executing, {.object = &request});
      break;
    case 1:
      SHMTRACE(io_start, {.size = 4096, .object = &request.io}, &request);
      SHMTRACE(command_submit, {.object = &request.command}, &request.io);
      break;
    case 2:
      SHMTRACE(command_complete, {.object = &request.command}, 0);
      SHMTRACE(io_done, {.object = &request.io});
      break;
    default:
      SHMTRACE(request_executed, {.object = &request});
      SHMTRACE(request_done, {.object = &request});
  }
}

void poll(unsigned lcore, std::uint64_t events, double rate) {
  if (const shmtrace::Status attached = shmtrace::attach_thread(lcore); !attached) {
    static_cast<void>(std::fprintf(stderr, "%s\n", attached.error().c_str()));
    return;
  }
  std::array<Request, 32> requests{};
  std::mt19937_64 random(lcore + 1);
  const auto start = std::chrono::steady_clock::now();
  for (std::uint64_t written = 0; written < events; written += 2) {
    const std::uint64_t bits = random();
    advance(requests[bits % requests.size()], bits);
    if (rate == 0 || written % 16384 != 0) continue;
    std::this_thread::sleep_until(
        start + std::chrono::duration<double>(static_cast<double>(written) / rate));
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const std::uint64_t events = std::stoull(argv[1]);
  const double rate = argc > 2 ? std::stod(argv[2]) : 0;
  const shmtrace::Tracer tracer{{.name = "layered", .enable = "all"}};
  if (!tracer) {
    static_cast<void>(std::fprintf(stderr, "%s\n", tracer.error().c_str()));
    return 1;
  }
  const std::jthread second(poll, 1, events / 2, rate / 2);
  poll(0, events / 2, rate / 2);
}
