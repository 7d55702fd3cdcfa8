#include "base/stream_write.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>

namespace shmtrace {
namespace {

constexpr int kForEver = -1;
std::atomic<int> longest_wait_ms = kForEver;

}  // namespace

int write_stream(int fd, std::string_view bytes) noexcept {
  // Another program may have left the descriptor non-blocking.
  for (bool is_full = false; !bytes.empty();) {
    std::size_t most = bytes.size();
    if (const int limit = longest_wait_ms; is_full || limit != kForEver) {
      pollfd waiting{fd, POLLOUT, 0};
      const int ready = poll(&waiting, 1, limit);
      if (ready == 0) return ETIMEDOUT;
      if (ready < 0 && errno == EINTR) continue;
      // That much fits without blocking.
      if (limit != kForEver && lseek(fd, 0, SEEK_CUR) < 0)
        most = std::min<std::size_t>(most, PIPE_BUF);
    }
    const ssize_t written = write(fd, bytes.data(), most);
    is_full = written < 0 && errno == EAGAIN;
    if (written < 0 && !is_full && errno != EINTR) return errno;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return 0;
}

void limit_wait_for_readers(int milliseconds) noexcept { longest_wait_ms = milliseconds; }

}  // namespace shmtrace
