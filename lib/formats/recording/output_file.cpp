#include "formats/recording/output_file.hpp"

#include <unistd.h>
#include <shmtrace/abi/segment.hpp>

#include <filesystem>

#include "base/error.hpp"
#include "formats/recording/format.hpp"

namespace shmtrace::recording {

void check_output(const std::string& path) {
  if (path == "-") {
    if (isatty(STDOUT_FILENO) != 0) throw UsageError("standard output is a terminal; redirect it");
    return;
  }
  struct stat status {};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (exists && S_ISDIR(status.st_mode)) throw system_error("cannot create " + path, EISDIR);
  if (exists && !S_ISREG(status.st_mode)) return;
  if (access(std::filesystem::absolute(path).parent_path().c_str(), W_OK) != 0) {
    throw system_error("cannot create " + path);
  }
  Descriptor opened(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!opened) return;
  const File existing(std::move(opened), path);
  auto magic = kMagic;
  if (existing.read_value(0, magic) && magic == abi::kSegmentMagic) {
    throw UsageError(path + " is a segment, and is left alone; name another file to write");
  }
  if (is_byte_locked(existing.fd(), kRecorderLockByte)) {
    throw Error("another recorder is writing " + path + "; stop it or name another file");
  }
}

File create_output(const std::string& path) {
  check_output(path);
  if (path == "-") return {Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)), "standard output"};
  struct stat status {};
  const bool exists = stat(path.c_str(), &status) == 0;
  // /dev/stdout and its like are links to what the shell has opened already.
  if (exists &&
      (!S_ISREG(status.st_mode) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/"))) {
    return File::open(path, O_WRONLY);
  }
  if (exists && rename(path.c_str(), (path + ".old").c_str()) != 0) {
    throw system_error("cannot keep " + path + " as " + path + ".old");
  }
  File file = File::open(path, O_WRONLY | O_CREAT | O_EXCL);
  static_cast<void>(try_lock_byte(file.fd(), kRecorderLockByte));  // Not every file system can.
  return file;
}

}  // namespace shmtrace::recording
