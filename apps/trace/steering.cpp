#include "trace/steering.hpp"

#include <unistd.h>

#include <csignal>

#include "formats/spdk/geometry.hpp"

namespace shmtrace::app {
namespace {

/// The control area has to be mapped, for its atomic operations.
void report_truncation(int /*signal*/) {
  constexpr std::string_view kMessage =
      "shmtrace: the segment was truncated while it was being changed\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(kFailure);
}

}  // namespace

std::unique_ptr<segment::Controller> take_control(const TraceChoice& choice,
                                                  model::Problems& problems) {
  const std::string path = choice.path(problems);
  if (spdk::recognise(File::open(path))) {
    throw Error(path +
                " is SPDK's, which has no control area; use SPDK's own RPCs, such as "
                "trace_enable_tpoint_group");
  }
  static_cast<void>(std::signal(SIGBUS, report_truncation));
  return std::make_unique<segment::Controller>(path);
}

}  // namespace shmtrace::app
