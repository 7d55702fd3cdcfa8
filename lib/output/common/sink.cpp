#include "output/common/sink.hpp"

#include <poll.h>
#include <unistd.h>

#include "base/error.hpp"

namespace shmtrace::output {

void print(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EPIPE) {
      throw ClosedPipe();
    } else if (errno == EAGAIN) {
      pollfd waiting{STDOUT_FILENO, POLLOUT, 0};  // Another program left it non-blocking.
      poll(&waiting, 1, -1);
    } else if (errno != EINTR) {
      throw system_error("cannot write to standard output");
    }
  }
}

}  // namespace shmtrace::output
