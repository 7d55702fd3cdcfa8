#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace shmtrace {

/// Owns a file descriptor. Async-signal-safe.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) noexcept : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const noexcept { return fd_ >= 0; }
  [[nodiscard]] int get() const noexcept { return fd_; }
  int release() noexcept { return std::exchange(fd_, -1); }

 private:
  int fd_;
};

/// Takes a write lock on one byte, owned by the open file description. Never waits.
[[nodiscard]] bool try_lock_byte(int fd, long byte) noexcept;
/// Whether another open file description has a write lock on that byte.
[[nodiscard]] bool is_byte_locked(int fd, long byte) noexcept;
[[nodiscard]] inline bool is_same_file(const struct stat& a, const struct stat& b) noexcept {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/// Differs once the file has changed. Empty if that cannot be told: for what is no regular file, or
/// one that was changed within the last tick of the file system's clock.
[[nodiscard]] std::string identity_of(const std::string& path);

/// Where segments live: $SHMTRACE_DIR, or /dev/shm.
[[nodiscard]] std::string segment_directory();

/// An open file and the name to call it by. Failures throw Error.
///
/// It reads with pread, so a file that shrinks gives a short read and not SIGBUS, and a long file
/// does not count as the reader's memory.
class File {
 public:
  File(Descriptor descriptor, std::string name) noexcept
      : descriptor_(std::move(descriptor)), name_(std::move(name)) {}

  [[nodiscard]] static File open(const std::string& path, int flags = O_RDONLY, mode_t mode = 0666);
  /// A file without a name in $TMPDIR or /tmp, or in memory if that cannot be written.
  [[nodiscard]] static File temporary(std::string name);

  [[nodiscard]] int fd() const noexcept { return descriptor_.get(); }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] struct stat status() const;
  [[nodiscard]] std::uint64_t size() const { return static_cast<std::uint64_t>(status().st_size); }

  /// Returns the number of bytes read, which is less than `bytes` only at the file's end.
  std::size_t read_at(std::uint64_t offset, void* out, std::size_t bytes) const;
  [[nodiscard]] std::string read_string(std::uint64_t offset, std::size_t most_bytes) const;
  /// Whether all of `out` was in the file.
  template <class T>
  [[nodiscard]] bool read_value(std::uint64_t offset, T& out) const {
    return read_at(offset, &out, sizeof out) == sizeof out;
  }

  void write_at(std::uint64_t offset, std::string_view bytes) const;
  /// At the descriptor's own position, so it also works on a pipe.
  void write(std::string_view bytes) const;

 private:
  Descriptor descriptor_;
  std::string name_;
};

}  // namespace shmtrace
