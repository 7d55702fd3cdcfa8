#include "trace/steering.hpp"

#include <unistd.h>

#include <csignal>

#include "formats/table/table.hpp"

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
  const formats::Format* format = formats::find_binary(File::open(path));
  if (format != nullptr && !format->why_not_steered.empty()) {
    throw Error(path + " is " + std::string(format->why_not_steered));
  }
  static_cast<void>(std::signal(SIGBUS, report_truncation));
  return std::make_unique<segment::Controller>(path);
}

}  // namespace shmtrace::app
