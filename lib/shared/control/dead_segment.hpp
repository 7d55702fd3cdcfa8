#pragma once

#include <shmtrace/abi/segment.hpp>

#include <unistd.h>

#include "base/file.hpp"

namespace shmtrace::control {

/// Opens the file at `path` if it is a segment whose tracer is gone. While the descriptor is open
/// the caller alone may rename or remove that name, so a successor's file is never hit instead.
/// Async-signal-safe.
[[nodiscard]] inline Descriptor claim_dead_segment(const char* path) noexcept {
  struct stat named {};
  if (lstat(path, &named) != 0 || !S_ISREG(named.st_mode)) return Descriptor();
  Descriptor file(open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  std::array<char, abi::kSegmentMagic.size()> magic{};
  struct stat opened {};
  const bool is_claimed =
      file && pread(file.get(), magic.data(), magic.size(), 0) > 0 && magic == abi::kSegmentMagic &&
      !is_byte_locked(file.get(), abi::kLivenessLockByte) &&
      try_lock_byte(file.get(), abi::kRenameLockByte) && fstat(file.get(), &opened) == 0 &&
      lstat(path, &named) == 0 && is_same_file(opened, named);
  return is_claimed ? std::move(file) : Descriptor();
}

}  // namespace shmtrace::control
