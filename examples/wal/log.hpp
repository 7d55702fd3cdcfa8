// A write-ahead log with group commit. Appends that arrive during one fdatasync share the next.
#pragma once

#include <shmtrace/shmtrace.hpp>

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <latch>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "base/file.hpp"

namespace wal {

/// Makes the fdatasync of one commit take longer, as a disk sometimes does.
struct SlowSync {
  std::uint64_t commit = 0;  ///< From 1; 0 for none.
  std::chrono::nanoseconds delay = std::chrono::milliseconds(200);
};

/// Each record is its length in 4 bytes, then its bytes. Commits reach the disk in order.
class Log {
 public:
  /// The file must not exist yet.
  Log(const std::string& path, SlowSync slow);

  /// Returns once the record is durable, and throws if it cannot be. `sequence` is unique only
  /// within the client. Any thread may call this.
  void append(const shmtrace::Owner& client, std::uint32_t sequence, std::string_view record);

  [[nodiscard]] std::uint64_t commits();

 private:
  void commit_until(const std::stop_token& stop);
  void flush(std::uint64_t commit, std::string_view bytes) const;

  const std::string path_;
  const shmtrace::Descriptor file_;
  const shmtrace::Owner owner_;
  const SlowSync slow_;

  std::mutex mutex_;
  std::condition_variable_any has_records_;
  std::condition_variable is_durable_;
  std::uint64_t filling_ = 1;  ///< The commit that new records join.
  std::uint64_t durable_ = 0;
  std::string bytes_;
  std::uint32_t records_ = 0;
  std::exception_ptr failure_;
  std::latch is_ready_{1};
  std::jthread committer_;  ///< Last, so that it stops first.
};

}  // namespace wal
