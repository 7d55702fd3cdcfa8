#include "base/output/output_file.hpp"

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <mutex>
#include <optional>
#include <random>
#include <set>

#include "base/error.hpp"

namespace shmtrace {
namespace {

using Path = std::filesystem::path;
using Status = struct stat;

struct Inputs {
  std::mutex mutex;
  std::set<std::pair<dev_t, ino_t>> files;
};

Inputs& inputs() {
  static Inputs all;
  return all;
}

/// Follows links.
std::optional<Status> status_of(const std::string& path) {
  Status status{};
  const int result = path == "-" ? fstat(STDOUT_FILENO, &status) : stat(path.c_str(), &status);
  return result == 0 ? std::optional(status) : std::nullopt;
}

bool is_input(const std::string& path) {
  const std::optional<Status> status = status_of(path);
  const std::lock_guard lock(inputs().mutex);
  return status && inputs().files.contains({status->st_dev, status->st_ino});
}

bool is_taken(const std::string& path) {
  Status status{};
  return lstat(path.c_str(), &status) == 0;
}

std::string folder_of(const std::string& path) {
  return std::filesystem::absolute(path).parent_path();
}

File duplicate(int fd, std::string name) {
  Descriptor copy(fcntl(fd, F_DUPFD_CLOEXEC, 0));
  if (!copy) throw system_error("cannot write " + name);
  return {std::move(copy), std::move(name)};
}

File open_in_place(const std::string& path) {
  // Opening /dev/stdout again would lose the shell's position in it.
  if (!is_written_to(path, STDOUT_FILENO)) return File::open(path, O_WRONLY);
  return duplicate(STDOUT_FILENO, path == "-" ? "standard output" : path);
}

/// A file in the folder of `path` that nobody sees until it is given a name.
class Draft {
 public:
  Draft(std::string path, const std::optional<Status>& replaced)
      : path_(std::move(path)),
        hidden_(folder_of(path_) + "/.shmtrace-" + std::to_string(getpid()) + "-" +
                std::to_string(std::random_device()())) {
    const mode_t mode = replaced ? S_IRUSR | S_IWUSR : 0666;
    // A file without a name leaves nothing behind after a kill. NFS has none.
    file_ = Descriptor(open(folder_of(path_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
    if (!file_ || access(link_in_proc().c_str(), F_OK) != 0) {
      file_ = Descriptor(open(hidden_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
      if (!file_) throw system_error("cannot create " + path_);
      has_hidden_name_ = true;
    }
    if (replaced) take_permissions(*replaced);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (has_hidden_name_) unlink(hidden_.c_str());
  }

  [[nodiscard]] File file() const { return duplicate(file_.get(), path_); }

  /// Some file systems report a full disk only now.
  void wait_for_disk() const {
    if (fdatasync(file_.get()) != 0 && errno != EINVAL) throw system_error("cannot write " + path_);
  }

  void replace(bool may_keep_old = true) {
    take_hidden_name();
    const std::string old = path_ + ".old";
    const bool keeps_old = may_keep_old && is_taken(path_);
    if (keeps_old && rename(path_.c_str(), old.c_str()) != 0) {
      throw system_error("cannot keep " + path_ + " as " + old);
    }
    if (rename(hidden_.c_str(), path_.c_str()) == 0) return;
    const int cause = errno;
    if (keeps_old) static_cast<void>(rename(old.c_str(), path_.c_str()));
    throw system_error("cannot create " + path_, cause);
  }

  std::string take_free_name() {
    take_hidden_name();
    const std::string stem = Path(path_).replace_extension();
    const std::string extension = Path(path_).extension();
    std::string name = path_;
    for (unsigned count = 2; !rename_if_free(name); ++count) {
      name = stem + "_" + std::to_string(count);
      name += extension;
    }
    return name;
  }

 private:
  [[nodiscard]] std::string link_in_proc() const {
    return "/proc/self/fd/" + std::to_string(file_.get());
  }

  /// What one group was allowed is never handed to another. FAT has neither groups nor modes.
  void take_permissions(const Status& old) const {
    const bool has_group = fchown(file_.get(), old.st_uid, old.st_gid) == 0 ||
                           fchown(file_.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
    const mode_t as_others = (old.st_mode & 0707) | (old.st_mode & 07) << 3;
    fchmod(file_.get(), has_group ? old.st_mode & 0777 : as_others);
  }

  void take_hidden_name() {
    if (!has_hidden_name_ && linkat(AT_FDCWD, link_in_proc().c_str(), AT_FDCWD, hidden_.c_str(),
                                    AT_SYMLINK_FOLLOW) != 0) {
      throw system_error("cannot create " + path_);
    }
    has_hidden_name_ = true;
  }

  [[nodiscard]] bool rename_if_free(const std::string& name) const {
    const char* from = hidden_.c_str();
    if (renameat2(AT_FDCWD, from, AT_FDCWD, name.c_str(), RENAME_NOREPLACE) == 0) return true;
    if (errno == EINVAL && link(from, name.c_str()) == 0) return true;  // NFS lacks the flag.
    if (errno == EEXIST) return false;
    throw system_error("cannot create " + name);
  }

  std::string path_;
  std::string hidden_;
  Descriptor file_;
  bool has_hidden_name_ = false;
};

}  // namespace

void protect_input(int fd) {
  Status status{};
  if (fstat(fd, &status) != 0 || (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode))) return;
  const std::lock_guard lock(inputs().mutex);
  inputs().files.emplace(status.st_dev, status.st_ino);
}

void release_input(std::uint64_t inode) {
  const std::lock_guard lock(inputs().mutex);
  std::erase_if(inputs().files, [&](const auto& file) { return file.second == inode; });
}

bool is_written_in_place(const std::string& path) {
  const std::optional<Status> status = status_of(path);
  // /dev/stdout and its like are links to what the shell has opened already.
  return path == "-" || (status && (!S_ISREG(status->st_mode) || path.starts_with("/dev/std") ||
                                    path.starts_with("/dev/fd/") || path.starts_with("/proc/")));
}

bool is_written_to(const std::string& path, int fd) {
  const std::optional<Status> status = status_of(path);
  Status opened{};
  return is_written_in_place(path) && status && fstat(fd, &opened) == 0 &&
         is_same_file(*status, opened);
}

void require_writable(const std::string& path) {
  if (path == "-" && isatty(STDOUT_FILENO) != 0) {
    throw UsageError("standard output is a terminal; redirect it");
  }
  if (is_input(path)) {
    throw UsageError(
        (path == "-" ? "standard output" : path) +
        " is the segment or file being read, and is left alone; name another file to write");
  }
  if (const auto status = status_of(path); status && S_ISDIR(status->st_mode)) {
    throw system_error("cannot create " + path, EISDIR);
  }
  if (is_written_in_place(path)) return;
  if (access(folder_of(path).c_str(), W_OK) != 0) throw system_error("cannot create " + path);
  if (is_taken(path) && is_input(path + ".old")) {
    throw UsageError(path + " would be kept as " + path +
                     ".old, which is being read; name another file to write");
  }
}

std::string write_output(const std::string& path, const std::function<void(File)>& fill,
                         Appears appears) {
  if (appears == Appears::beside) {
    Draft draft(path, std::nullopt);
    fill(draft.file());
    draft.wait_for_disk();
    return draft.take_free_name();
  }
  require_writable(path);
  if (is_written_in_place(path)) {
    fill(open_in_place(path));
    return path;
  }
  Draft draft(path, status_of(path));
  if (appears == Appears::at_once) draft.replace();
  fill(draft.file());
  if (appears == Appears::over) draft.replace(false);
  if (appears == Appears::whole) {
    draft.wait_for_disk();
    require_writable(path);  // Filling it may have opened more inputs.
    draft.replace();
  }
  return path;
}

}  // namespace shmtrace
