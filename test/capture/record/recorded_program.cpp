// A command for the recorder to run. Each way of running it writes five events.
// Usage: recorded_program plain | daemon-before | daemon-after | spdk FILE_NAME
#include <unistd.h>
#include <shmtrace/shmtrace.hpp>

#include <cstdio>
#include <string>

#include "base/file.hpp"
#include "formats/spdk/spdk_writer.hpp"

namespace {

constexpr shmtrace::Group kSteps{"steps", 1};
shmtrace::Tracepoint step{kSteps, "STEP"};

/// Stays until its input ends.
int act_as_spdk(const std::string& name) {
  using namespace shmtrace::test;
  SpdkWriter writer(shmtrace::segment_directory() + "/" + name, 'G', {{0, 64}});
  define_storage_tracepoints(writer, 'G');
  for (std::uint64_t tsc = 1; tsc <= 5; ++tsc) writer.write(0, {tsc, kIoDone});
  while (std::getchar() != EOF) continue;
  return 0;
}

/// Its parent is gone, and the recorder has said that it waits, before it goes on.
bool become_daemon() { return daemon(1, 1) == 0 && std::getchar() != EOF; }

}  // namespace

int main(int argc, char** argv) {
  const std::string way = argc > 1 ? argv[1] : "";
  if (way == "spdk" && argc > 2) return act_as_spdk(argv[2]);
  if (way == "daemon-before" && !become_daemon()) return 1;
  const shmtrace::Tracer tracer{{.enable = "all"}};
  if (way == "daemon-after" && !become_daemon()) return 1;
  for (int i = 0; i < 5; ++i) SHMTRACE(step, {});
  return 0;
}
