// Clients on several threads append to one write-ahead log. See log.cpp for the events.
#include <getopt.h>
#include <pthread.h>

#include <array>
#include <cstdio>
#include <future>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "log.hpp"

namespace wal {
namespace {

constexpr const char* kUsage = R"(Usage: wal_engine [OPTION...] FILE
Appends to the write-ahead log FILE, which must not exist yet.

  -c, --clients N      threads that append, up to 32 (4)
  -n, --writes N       records of each client (200)
  -s, --slow-sync N    make the fdatasync of commit N slow
  -d, --delay TIME     by this much (200ms)

Example:
  shmtrace_record -f wal.trace -- wal_engine --slow-sync 100 wal.log
  shmtrace latency -f wal.trace --slowest 4
)";

constexpr shmtrace::OwnerType kClient{"client", 'n'};

struct Options {
  std::uint32_t clients = 4;
  std::uint32_t writes = 200;
  SlowSync slow;
  std::string path;  ///< Empty after --help.
};

std::uint32_t count_of(const std::string& flag, const char* text, std::uint32_t most) {
  const std::uint64_t count = shmtrace::parse_unsigned(text).value_or(0);
  if (count == 0 || count > most) {
    throw shmtrace::UsageError(flag + " is " + shmtrace::in_quotes(text) + ", not 1 to " +
                               std::to_string(most));
  }
  return static_cast<std::uint32_t>(count);
}

Options parse_options(int argc, char** argv) {
  static constexpr std::array<option, 6> kFlags = {{{"clients", required_argument, nullptr, 'c'},
                                                    {"writes", required_argument, nullptr, 'n'},
                                                    {"slow-sync", required_argument, nullptr, 's'},
                                                    {"delay", required_argument, nullptr, 'd'},
                                                    {"help", no_argument, nullptr, 'h'}}};
  Options options;
  for (int flag = 0; (flag = getopt_long(argc, argv, "c:n:s:d:h", kFlags.data(), nullptr)) != -1;) {
    if (flag == 'c') options.clients = count_of("--clients", optarg, 32);
    if (flag == 'n') options.writes = count_of("--writes", optarg, UINT32_MAX);
    if (flag == 's') options.slow.commit = count_of("--slow-sync", optarg, UINT32_MAX);
    if (flag == 'd') {
      options.slow.delay = std::chrono::nanoseconds(shmtrace::require_duration("--delay", optarg));
    }
    if (flag == 'h') return options;
    if (flag == '?') throw shmtrace::UsageError("the command line is wrong");
  }
  if (argc - optind != 1 || *argv[optind] == '\0') throw shmtrace::UsageError("name one file");
  options.path = argv[optind];
  return options;
}

void run_client(Log& log, std::uint32_t number, std::uint32_t writes) {
  const std::string name = "client " + std::to_string(number);
  pthread_setname_np(pthread_self(), name.c_str());
  shmtrace::attach_thread(number);
  const shmtrace::Owner client{kClient, name};
  for (std::uint32_t sequence = 0; sequence < writes; ++sequence) {
    log.append(client, sequence, name + " sets key " + std::to_string(sequence));
  }
}

void run(const Options& options) {
  const shmtrace::Tracer tracer{{.name = "wal", .enable = "wal", .ring_size = 1 << 20}};
  if (!tracer) std::fprintf(stderr, "wal_engine: running untraced: %s\n", tracer.error().c_str());
  Log log(options.path, options.slow);
  std::vector<std::future<void>> clients;
  for (std::uint32_t number = 1; number <= options.clients; ++number) {
    clients.push_back(
        std::async(std::launch::async, run_client, std::ref(log), number, options.writes));
  }
  for (std::future<void>& client : clients) client.get();
  std::printf("%lu writes in %lu commits\n", std::uint64_t{options.clients} * options.writes,
              log.commits());
}

}  // namespace
}  // namespace wal

int main(int argc, char** argv) {
  try {
    const wal::Options options = wal::parse_options(argc, argv);
    if (options.path.empty()) return std::fputs(wal::kUsage, stdout) < 0 ? 1 : 0;
    wal::run(options);
    return 0;
  } catch (const shmtrace::UsageError& error) {
    std::fprintf(stderr, "wal_engine: %s; see --help\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "wal_engine: %s\n", error.what());
    return 1;
  }
}
