// Counts each thread's events, straight from the lanes.
#pragma once

#include <map>
#include <vector>

#include "model/run.hpp"
#include "model/source.hpp"

namespace shmtrace::model {

struct Account {
  Thread thread;
  std::size_t lane = 0;
  std::uint64_t kept = 0;
  std::uint64_t lost = 0;
  std::uint64_t cleared = 0;
  bool has_uncounted_loss = false;
  std::uint64_t first_tsc = UINT64_MAX;  ///< Of the kept events.
  std::uint64_t last_tsc = 0;

  [[nodiscard]] std::uint64_t written() const noexcept { return kept + lost + cleared; }
};

class Accounts {
 public:
  void add(std::size_t lane, const Run& run);
  void add(std::size_t lane, Record records);
  /// One without bookkeeping, after the record that names its thread.
  void add(std::size_t lane, const Stretch& stretch);

  /// Takes in those of another process, whose lanes are numbered from `first_lane` here.
  void add_process(const Accounts& other, std::size_t first_lane, std::uint32_t process,
                   const std::string& label);

  /// By process, kind of thread, then lcore.
  [[nodiscard]] std::vector<Account> sorted() const;
  /// Of the thread that each lane has now.
  [[nodiscard]] std::vector<Account> current() const;
  /// The events kept of each lcore.
  [[nodiscard]] std::map<std::uint32_t, std::uint64_t> sizes() const;
  /// Over all threads and CPUs, without the logs.
  [[nodiscard]] Account total() const;

 private:
  Account& account_of(std::size_t lane, const Thread& thread);

  std::map<std::pair<std::size_t, std::uint64_t>, Account> accounts_;  ///< By lane and generation.
  std::vector<Account*> current_;
};

/// With an outline it reads only the bookkeeping, and so does not notice damage elsewhere.
[[nodiscard]] Accounts count_events(Source& source, const Outline* outline = nullptr);
/// Of a trace set. The outline is that of its first process.
[[nodiscard]] Accounts count_events(const std::vector<Source*>& processes,
                                    const Outline* outline = nullptr);

}  // namespace shmtrace::model
