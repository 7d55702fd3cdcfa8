#include "output/common/sink.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/stream_write.hpp"

namespace shmtrace::output {

void print(std::string_view text) {
  const int failure = write_stream(STDOUT_FILENO, text);
  if (failure == EPIPE) throw ClosedPipe();
  if (failure != 0) throw system_error("cannot write to standard output", failure);
}

}  // namespace shmtrace::output
