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

std::unique_ptr<segment::Controller> take_control(const std::string& path) {
  const formats::Format* format = formats::find_binary(File::open(path));
  if (format != nullptr && !format->why_not_steered.empty()) {
    throw Error(path + " is " + std::string(format->why_not_steered));
  }
  static_cast<void>(std::signal(SIGBUS, report_truncation));
  return std::make_unique<segment::Controller>(path);
}

int steer_each(const TraceChoice& choice, model::Problems& problems,
               const std::function<void(const std::string&)>& steer) {
  const std::vector<std::string> paths = choice.running_paths(problems);
  std::vector<std::string> refusals;
  std::exception_ptr first;
  for (const std::string& path : paths) {
    try {
      steer(path);
    } catch (const Error& error) {
      refusals.push_back(path + " is unchanged: " + error.what());
      if (!first) first = std::current_exception();
    }
  }
  if (refusals.size() == paths.size()) std::rethrow_exception(first);
  for (const std::string& refusal : refusals) say(refusal);
  return refusals.empty() ? kSuccess : kFailure;
}

}  // namespace shmtrace::app
