#include "base/file.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "base/error.hpp"
#include "base/stream_write.hpp"
#include "base/strings.hpp"

namespace shmtrace {
namespace {

struct flock one_byte(short type, long byte) noexcept {
  struct flock lock {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = byte;
  lock.l_len = 1;
  return lock;
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ < 0) return;
  const int saved = errno;  // A caller on its way out may be about to report it.
  close(fd_);
  errno = saved;
}

bool try_lock_byte(int fd, long byte) noexcept {
  struct flock lock = one_byte(F_WRLCK, byte);
  return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

bool is_byte_locked(int fd, long byte) noexcept {
  struct flock lock = one_byte(F_RDLCK, byte);  // Conflicts with write locks alone.
  return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

std::string identity_of(const std::string& path) {
  constexpr std::int64_t kCoarsestTickNs = 20'000'000;
  const auto ns = [](const timespec& time) {
    return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
  };
  struct stat status {};
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      std::abs(ns(now) - ns(status.st_ctim)) <
          (status.st_ctim.tv_nsec == 0 ? 100 : 1) * kCoarsestTickNs) {
    return "";
  }
  return std::to_string(status.st_dev) + " " + std::to_string(status.st_ino) + " " +
         std::to_string(status.st_size) + " " + std::to_string(ns(status.st_mtim)) + " " +
         std::to_string(ns(status.st_ctim));
}

std::string segment_directory() { return environment("SHMTRACE_DIR").value_or("/dev/shm"); }

File File::open(const std::string& path, int flags, mode_t mode) {
  Descriptor descriptor(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!descriptor) {
    throw system_error(((flags & O_CREAT) != 0 ? "cannot create " : "cannot open ") + path);
  }
  return {std::move(descriptor), path};
}

File File::temporary(std::string name) {
  const std::string directory = environment("TMPDIR").value_or("/tmp");
  Descriptor descriptor(::open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (!descriptor) descriptor = Descriptor(memfd_create("shmtrace", MFD_CLOEXEC));
  if (!descriptor) throw system_error("cannot create a temporary file in " + directory);
  return {std::move(descriptor), std::move(name)};
}

struct stat File::status() const {
  struct stat result {};
  if (fstat(fd(), &result) != 0) throw system_error("cannot examine " + name_);
  return result;
}

std::size_t File::read_at(std::uint64_t offset, void* out, std::size_t bytes) const {
  if (offset > INT64_MAX / 2) return 0;  // From a damaged table: past the end of any file.
  std::size_t done = 0;
  while (done < bytes) {
    const ssize_t got = pread(fd(), static_cast<char*>(out) + done, bytes - done,
                              static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw system_error("cannot read " + name_);
    if (got > 0) done += static_cast<std::size_t>(got);
  }
  return done;
}

std::string File::read_string(std::uint64_t offset, std::size_t most_bytes) const {
  constexpr std::size_t kCheapBytes = 16 << 10;
  // A size of 0 says nothing of a file in /proc.
  if (const std::uint64_t end = most_bytes > kCheapBytes ? size() : 0; end != 0)
    most_bytes =
        std::min<std::uint64_t>(most_bytes, std::max(end - std::min(end, offset), kCheapBytes));
  std::string bytes(most_bytes, '\0');
  bytes.resize(read_at(offset, bytes.data(), bytes.size()));
  return bytes;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(fd(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno != EINTR) throw system_error("cannot write " + name_);
    if (written <= 0) continue;
    bytes.remove_prefix(static_cast<std::size_t>(written));
    offset += static_cast<std::uint64_t>(written);
  }
}

void File::write(std::string_view bytes) const {
  const int failure = write_stream(fd(), bytes);
  if (failure == ETIMEDOUT) throw Error("gave up on " + name_ + ", which nobody reads", failure);
  if (failure != 0) throw system_error("cannot write " + name_, failure);
}

}  // namespace shmtrace
