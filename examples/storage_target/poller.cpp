#include "poller.hpp"

#include <pthread.h>

#include <cstdio>
#include <random>
#include <system_error>

namespace target {
namespace {

void settle_on(unsigned core) {
  cpu_set_t set{};
  CPU_SET(core, &set);
  if (const int error = pthread_setaffinity_np(pthread_self(), sizeof set, &set)) {
    throw std::system_error(error, std::generic_category(),
                            "cannot run on CPU " + std::to_string(core) + " (see --cores)");
  }
  pthread_setname_np(pthread_self(), ("poller_" + std::to_string(core)).c_str());
  // After pinning and naming, so that the trace has both and the ring is on this CPU's node.
  if (const shmtrace::Status attached = shmtrace::attach_thread(core); !attached) {
    std::fprintf(stderr, "storage_target: lcore %u: %s\n", core, attached.error().c_str());
  }
}

/// Stands in for the host at the other end of a queue.
class Host {
 public:
  Host(unsigned core, const Disk& disk, const Options& options)
      : options_(options), places_(disk.bytes() / options.io_size), random_(core) {}

  [[nodiscard]] bool has_more(const Queue& queue) const {
    return options_.count == 0 || queue.totals().started < options_.count;
  }

  void fill(Queue& queue) {
    while (queue.in_flight() < options_.queue_depth && has_more(queue)) {
      const std::uint64_t draw = random_();
      const std::uint64_t place = options_.is_random ? draw / 100 : queue.totals().started;
      queue.receive(draw % 100 < options_.read_percent ? Op::read : Op::write,
                    place % places_ * (options_.io_size / kBlockBytes));
    }
  }

 private:
  const Options& options_;
  std::uint64_t places_;
  std::mt19937_64 random_;
};

}  // namespace

Result run_poller(unsigned core, const Disk& disk, const Options& options,
                  const std::atomic<bool>& must_stop) {
  settle_on(core);
  Faults faults(options);
  Device device(disk, faults, options);
  if (!device.refusal().empty()) {
    std::fprintf(stderr, "storage_target: io_uring is refused (%s); using pread and pwrite\n",
                 device.refusal().c_str());
  }
  Bdev bdev(disk, device, faults);
  Queue queue(core, bdev, faults, options);
  Host host(core, disk, options);

  const auto start = Clock::now();
  const auto deadline = options.duration_ns != 0
                            ? start + std::chrono::nanoseconds(options.duration_ns)
                            : Clock::time_point::max();
  for (bool is_running = true; is_running || queue.in_flight() != 0;) {
    shmtrace::heartbeat();
    is_running = is_running && host.has_more(queue) && Clock::now() < deadline &&
                 !must_stop.load(std::memory_order_relaxed);
    if (is_running) host.fill(queue);
    device.poll();
    faults.poll();
  }
  shmtrace::heartbeat();  // The last turn may have stalled too.
  return {queue.totals(), std::chrono::duration<double>(Clock::now() - start).count(),
          device.engine()};
}

}  // namespace target
