#include "writer/runtime/segment_file.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdio>

#include "base/clock.hpp"
#include "base/strings.hpp"
#include "shared/control/dead_segment.hpp"
#include "writer/runtime/fixed_text.hpp"

namespace shmtrace::runtime {
namespace {

constexpr std::size_t kSmallestPage = 4096;

int move_without_replacing(const Path& from, const Path& to) noexcept {
  if (renameat2(AT_FDCWD, from.data(), AT_FDCWD, to.data(), RENAME_NOREPLACE) == 0) return 0;
  if (errno != EINVAL && errno != ENOSYS) return errno;
  if (link(from.data(), to.data()) != 0) return errno;
  unlink(from.data());
  return 0;
}

/// Renames a dead segment of ours at `path` to PATH.N and returns N, or 0. The next segment stores
/// N, so that suffixes keep rising after older files are removed.
std::uint64_t set_dead_segment_aside(const Path& path) noexcept {
  const Descriptor claim = control::claim_dead_segment(path.data());
  struct stat status {};
  if (!claim || fstat(claim.get(), &status) != 0 || status.st_uid != geteuid()) return 0;
  abi::Header header{};
  if (pread(claim.get(), &header, sizeof header, 0) != sizeof header) return 0;
  Path aside;
  for (std::uint64_t suffix = header.progress.predecessors + 1;; ++suffix) {
    FixedText(aside) << field_text(path) << "." << suffix;
    if (move_without_replacing(path, aside) != EEXIST) return suffix;
  }
}

bool is_open_on_file(int fd, const Session& session) noexcept {
  struct stat status {};
  return fstat(fd, &status) == 0 && is_same_file(status, session.file);
}

/// A mapping keeps its open file description, and so the lock, after the descriptor is closed.
/// No child inherits this one, and closing every descriptor does not release it.
int hold_liveness_lock(Session& session) noexcept {
  const Descriptor own(open(session.path.data(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  if (!own || !try_lock_byte(own.get(), abi::kLivenessLockByte)) return errno;
  void* page = mmap(nullptr, kSmallestPage, PROT_NONE, MAP_SHARED, own.get(), 0);
  if (page == MAP_FAILED) return errno;
  session.liveness_page = page;
  return madvise(page, kSmallestPage, MADV_DONTFORK) == 0 ? 0 : errno;
}

int prepare_file(Session& session) noexcept {
  const Config& config = session.config;
  if (fstat(session.fd, &session.file) != 0) return errno;
  session.file_end = abi::rings_offset(config.identity);
  auto* bytes = static_cast<char*>(reserve_and_map(session, session.fd, 0, session.file_end));
  if (bytes == nullptr) return errno;
  session.head = reinterpret_cast<abi::Head*>(bytes);
  session.slots = reinterpret_cast<abi::RingSlot*>(bytes + abi::kSlotsOffset);
  session.owners = reinterpret_cast<abi::OwnerEntry*>(bytes + abi::owners_offset(config.identity));
  if (const int error = hold_liveness_lock(session)) return error;
  if (fchown(session.fd, static_cast<uid_t>(-1), config.group) != 0) return errno;
  return fchmod(session.fd, config.mode) == 0 ? 0 : errno;
}

}  // namespace

Space space_in(const Path& directory) noexcept {
  struct statvfs status {};
  if (statvfs(directory.data(), &status) != 0 || status.f_blocks == 0) {
    return {UINT64_MAX, UINT64_MAX};
  }
  return {status.f_blocks * status.f_frsize, status.f_bavail * status.f_frsize};
}

void* reserve_and_map(const Session& session, int fd, std::uint64_t offset,
                      std::uint64_t bytes) noexcept {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes > limit.rlim_cur) {
    errno = EFBIG;  // Trying would raise SIGXFSZ.
    return nullptr;
  }
  // Asking first, since a failing allocation fills the file system before it gives up.
  errno = space_in(session.config.directory).free < bytes
              ? ENOSPC
              : posix_fallocate(fd, static_cast<off_t>(offset), static_cast<off_t>(bytes));
  if (errno != 0) return nullptr;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd,
                      static_cast<off_t>(offset));
  if (memory == MAP_FAILED) return nullptr;
  // MAP_POPULATE alone leaves a fault for the first store on some machines.
  for (std::uint64_t at = 0; at < bytes; at += kSmallestPage) {
    static_cast<volatile char*>(memory)[at] = 0;
  }
  return memory;
}

int create_file(Session& session) noexcept {
  do {
    FixedText(session.path) << field_text(session.config.directory) << "/.shmtrace."
                            << session.config.identity.pid << "." << system_ns();
    session.fd = open(session.path.data(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  } while (session.fd < 0 && errno == EEXIST);
  if (session.fd < 0) return errno;
  if (session.fd <= STDERR_FILENO) {
    // A daemon that has closed its standard streams would otherwise print into the segment.
    const Descriptor low(session.fd);
    session.fd = fcntl(low.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  }
  const int error = prepare_file(session);
  if (error != 0) discard_file(session);
  return error;
}

int publish_file(Session& session) noexcept {
  constexpr std::uint64_t kMostNamesakes = 10'000;
  const abi::Identity& identity = session.config.identity;
  Path wanted;
  for (std::uint64_t namesake = 1; namesake <= kMostNamesakes; ++namesake) {
    FixedText name(wanted);
    name << field_text(session.config.directory) << "/" << field_text(identity.name) << "_trace.";
    if (identity.shm_id >= 0) {
      name << static_cast<std::uint64_t>(identity.shm_id);
    } else {
      name << "pid" << identity.pid;
    }
    if (namesake > 1) name << "-" << namesake;

    session.head->header.progress.predecessors = set_dead_segment_aside(wanted);
    const int error = move_without_replacing(session.path, wanted);
    if (error == 0) session.path = wanted;
    if (error != EEXIST) return error;
  }
  return EEXIST;
}

void close_file(Session& session) noexcept {
  if (is_open_on_file(session.fd, session)) close(session.fd);
  session.fd = -1;
  if (session.liveness_page != nullptr) munmap(session.liveness_page, kSmallestPage);
  session.liveness_page = nullptr;
}

void discard_file(Session& session) noexcept {
  unlink(session.path.data());
  close_file(session);
  if (session.head != nullptr) munmap(session.head, abi::rings_offset(session.config.identity));
}

Descriptor open_for_growth(const Session& session) noexcept {
  // A duplicate stays ours if the original is closed. It is checked beforehand, since closing a
  // duplicate of the application's file would drop its locks, and again in case it has just
  // changed.
  if (is_open_on_file(session.fd, session)) {
    Descriptor duplicate(fcntl(session.fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    if (is_open_on_file(duplicate.get(), session)) return duplicate;
  }
  Descriptor file(open(session.path.data(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  if (is_open_on_file(file.get(), session)) return file;
  if (file) errno = ESTALE;
  return Descriptor();
}

}  // namespace shmtrace::runtime
