#include "log.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <utility>

#include "base/error.hpp"

namespace wal {
namespace {

constexpr shmtrace::Group kWal{"wal", 1};
constexpr shmtrace::ObjectType kWrite{"write", 'w'};
constexpr shmtrace::ObjectType kCommit{"commit", 'c'};
constexpr shmtrace::OwnerType kFile{"file", 'f'};

shmtrace::Tracepoint write_new{kWal, "WRITE_NEW", shmtrace::begins(kWrite)};
shmtrace::Tracepoint write_queued{kWal, "WRITE_QUEUED", shmtrace::step(kWrite),
                                  shmtrace::waits_for("commit", kCommit)};
shmtrace::Tracepoint write_done{kWal, "WRITE_DONE", shmtrace::ends(kWrite)};
shmtrace::Tracepoint commit_new{kWal, "COMMIT_NEW", shmtrace::begins(kCommit)};
shmtrace::Tracepoint commit_blocked{kWal, "COMMIT_BLOCKED", shmtrace::step(kCommit),
                                    shmtrace::waits_for("previous", kCommit)};
shmtrace::Tracepoint commit_start{kWal, "COMMIT_START", shmtrace::step(kCommit),
                                  shmtrace::arg<std::uint32_t>("records")};
shmtrace::Tracepoint commit_done{kWal, "COMMIT_DONE", shmtrace::ends(kCommit)};

shmtrace::Descriptor create(const std::string& path) {
  shmtrace::Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) throw shmtrace::system_error("cannot create " + path);
  return file;
}

}  // namespace

Log::Log(const std::string& path, SlowSync slow)
    : path_(path),
      file_(create(path)),
      owner_(kFile, path),
      slow_(slow),
      committer_([this](const std::stop_token& stop) { commit_until(stop); }) {
  is_ready_.wait();
}

void Log::append(const shmtrace::Owner& client, std::uint32_t sequence, std::string_view record) {
  const std::uint64_t write = shmtrace::key(client, sequence);
  SHMTRACE(write_new, {.owner = client, .size = record.size(), .object = write});
  std::unique_lock lock(mutex_);
  const std::uint64_t commit = filling_;
  SHMTRACE(write_queued, {.object = write}, commit);
  if (records_++ == 0) {
    SHMTRACE(commit_new, {.owner = owner_, .object = commit});
    if (durable_ < commit - 1) SHMTRACE(commit_blocked, {.object = commit}, commit - 1);
    has_records_.notify_one();
  }
  SHMTRACE_GAUGE(kWal, "queued", {.owner = owner_}, records_);
  const auto length = static_cast<std::uint32_t>(record.size());
  bytes_.append(reinterpret_cast<const char*>(&length), sizeof length).append(record);

  is_durable_.wait(lock, [&] { return durable_ >= commit || failure_; });
  if (durable_ < commit) std::rethrow_exception(failure_);
  SHMTRACE(write_done, {.object = write});
}

std::uint64_t Log::commits() {
  const std::lock_guard lock(mutex_);
  return durable_;
}

void Log::commit_until(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "committer");
  shmtrace::attach_thread(0);  // Or the first commit would pay for the ring.
  is_ready_.count_down();
  std::unique_lock lock(mutex_);
  while (!failure_ && has_records_.wait(lock, stop, [&] { return records_ != 0; })) {
    const std::uint64_t commit = filling_++;
    const std::string bytes = std::exchange(bytes_, {});
    SHMTRACE(commit_start, {.size = bytes.size(), .object = commit}, records_);
    records_ = 0;
    SHMTRACE_GAUGE(kWal, "queued", {.owner = owner_}, records_);
    lock.unlock();
    try {
      flush(commit, bytes);
      lock.lock();
      durable_ = commit;
      SHMTRACE(commit_done, {.object = commit});
    } catch (const std::exception&) {
      lock.lock();
      failure_ = std::current_exception();  // After a failed sync, nothing later is safe either.
    }
    is_durable_.notify_all();
  }
}

void Log::flush(std::uint64_t commit, std::string_view bytes) const {
  SHMTRACE_SCOPE_IN(kWal, "flush", kCommit, commit);
  SHMTRACE_LOG(kWal, "commit %lu has %zu bytes for %s", commit, bytes.size(), path_.c_str());
  while (!bytes.empty()) {
    SHMTRACE_SCOPE(kWal, "append");
    const ssize_t written = write(file_.get(), bytes.data(), bytes.size());
    if (written < 0) throw shmtrace::system_error("cannot write " + path_);
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  SHMTRACE_SCOPE(kWal, "sync");
  if (fdatasync(file_.get()) != 0) throw shmtrace::system_error("cannot sync " + path_);
  if (commit == slow_.commit) std::this_thread::sleep_for(slow_.delay);
}

}  // namespace wal
