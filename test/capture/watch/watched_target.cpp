// An application that does what each line of its input says, and answers "done N".
#include <shmtrace/shmtrace.hpp>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <thread>

namespace {

constexpr shmtrace::Group kGroup{"io", 1};
constexpr shmtrace::ObjectType kRequest{"request", 'r'};
shmtrace::Tracepoint io_start{kGroup, "IO_START", shmtrace::begins(kRequest),
                              shmtrace::arg<std::uint64_t>("number")};
shmtrace::Tracepoint io_done{kGroup, "IO_DONE", shmtrace::ends(kRequest)};
shmtrace::Tracepoint io_failed{kGroup, "IO_FAILED", shmtrace::ends(kRequest),
                               shmtrace::arg<std::int32_t>("status")};
constexpr shmtrace::OwnerType kDisk{"disk", 'b'};

/// Its name would do harm in a label, a terminal or a shell.
shmtrace::Owner make_disk(std::uint64_t number) {
  return {kDisk, "d" + std::to_string(number) + " \"\\\n\033[31m\xff$(touch ran)"};
}

void sleep_ms(std::uint64_t ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }

}  // namespace

int main(int argc, char** argv) {
  const std::size_t ring_size = argc > 1 ? std::stoull(argv[1]) : 1 << 20;
  const shmtrace::Tracer tracer{{.name = "watched", .enable = "all", .ring_size = ring_size}};
  shmtrace::attach_thread(3);
  std::cout << "ready" << std::endl;
  std::uint64_t number = 0;
  int done = 0;
  std::string verb;
  for (std::uint64_t value = 0; std::cin >> verb >> value;) {
    if (verb == "fast") {
      // One clock read for both ends, so that no load on the machine can make these slow.
      for (; value > 0; --value) {
        const std::uint64_t now = shmtrace::now();
        SHMTRACE(io_start, {.object = &number, .tsc = now}, number);
        SHMTRACE(io_done, {.object = &number, .tsc = now});
        ++number;
      }
    } else if (verb == "slow") {
      SHMTRACE(io_start, {.object = &number}, number);
      sleep_ms(value);
      SHMTRACE(io_done, {.object = &number});
      ++number;
    } else if (verb == "begin") {
      SHMTRACE(io_start, {.object = value}, number);
      ++number;
    } else if (verb == "end") {
      SHMTRACE(io_done, {.object = value});
    } else if (verb == "fail") {
      SHMTRACE(io_start, {.object = &number}, number);
      SHMTRACE(io_failed, {.object = &number}, -static_cast<std::int32_t>(value));
    } else if (verb == "disks") {
      for (std::uint64_t each = 0; each < value; ++each) {
        const shmtrace::Owner disk = make_disk(each);
        SHMTRACE(io_start, {.owner = disk, .object = &number}, number);
        SHMTRACE_GAUGE(kGroup, "queued", {.owner = disk}, value);
        SHMTRACE(io_done, {.object = &number});
      }
    } else if (verb == "stall") {
      shmtrace::heartbeat();
      sleep_ms(value);
      shmtrace::heartbeat();
    }
    std::cout << "done " << ++done << std::endl;
  }
}
