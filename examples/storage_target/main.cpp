// A polled-mode storage target, traced across three layers. See tracepoints.hpp for the events.
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <future>
#include <stdexcept>

#include "poller.hpp"

namespace target {
namespace {

std::atomic<bool> is_signalled = false;

void print(unsigned core, const Result& result, const Options& options) {
  const Totals& totals = result.totals;
  const double iops = static_cast<double>(totals.completed) / result.seconds;
  std::printf("lcore %u: %" PRIu64 " I/Os in %.3f s by %s: %.0f IOPS, %.1f MiB/s, %" PRIu64
              " failed, %" PRIu64 " hung\n",
              core, totals.completed, result.seconds, result.engine, iops,
              iops * options.io_size / (1 << 20), totals.failed, totals.hung);
}

void run(const Options& options) {
  std::signal(SIGINT, [](int) { is_signalled = true; });
  std::signal(SIGTERM, [](int) { is_signalled = true; });

  const shmtrace::Tracer tracer{
      {.enable = options.events, .shm_id = options.shm_id, .ring_size = options.ring_size}};
  if (tracer) {
    std::fputs(tracer.notice().c_str(), stderr);
  } else {
    std::fprintf(stderr, "storage_target: running untraced: %s\n", tracer.error().c_str());
  }

  const Disk disk(options);
  std::vector<std::future<Result>> pollers;
  for (const unsigned core : options.cores) {
    pollers.push_back(std::async(std::launch::async, [&, core] {
      try {
        return run_poller(core, disk, options, is_signalled);
      } catch (...) {
        is_signalled = true;
        throw;
      }
    }));
  }
  for (std::size_t i = 0; i < pollers.size(); ++i)
    print(options.cores[i], pollers[i].get(), options);
}

}  // namespace
}  // namespace target

int main(int argc, char** argv) {
  try {
    if (const auto options = target::parse_options(argc, argv)) target::run(*options);
    return 0;
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "storage_target: %s; see --help\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "storage_target: %s\n", error.what());
    return 1;
  }
}
