#include "common/saving.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "formats/recording/format.hpp"
#include "formats/segment/segment_file.hpp"
#include "output/common/sink.hpp"

namespace shmtrace::app {
namespace {

void require_replaceable(const std::string& path) {
  Descriptor opened(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!opened) return;
  const File existing(std::move(opened), path);
  if (!S_ISREG(existing.status().st_mode)) return;
  if (segment::is_segment(existing)) {
    throw UsageError(path + " is a segment, and is left alone; name another file to write");
  }
  if (is_byte_locked(existing.fd(), recording::kRecorderLockByte)) {
    throw Error("another recorder is writing " + path + "; stop it or name another file");
  }
}

}  // namespace

void check_output(const std::string& path) {
  require_writable(path);
  if (is_written_in_place(path) || access(path.c_str(), F_OK) != 0) return;
  require_replaceable(path);
  require_replaceable(path + ".old");
}

void save_as(const std::string& path, const std::function<void(File)>& fill) {
  check_output(path);
  try {
    write_output(path, fill);
  } catch (const Error& error) {
    if (error.code() == EPIPE) throw output::ClosedPipe();
    throw;
  }
}

}  // namespace shmtrace::app
