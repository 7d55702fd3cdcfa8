// A synthetic trace of writes that wait for commits, which may wait for each other.
#pragma once

#include "support/synthetic.hpp"

namespace shmtrace::test {

struct CommitTrace : SyntheticTrace {
  const std::uint32_t write_new = define("WRITE_NEW", catalog::Role::begins, 'w');
  const std::uint32_t write_waits = define_wait("WRITE_WAITS", 'w');
  const std::uint32_t write_done = define("WRITE_DONE", catalog::Role::ends, 'w');
  const std::uint32_t commit_new = define("COMMIT_NEW", catalog::Role::begins, 'c');
  const std::uint32_t commit_waits = define_wait("COMMIT_WAITS", 'c');
  const std::uint32_t commit_done = define("COMMIT_DONE", catalog::Role::ends, 'c');
  const std::uint32_t sync_new = define_child("SYNC_NEW", 's', 'c');
  const std::uint32_t sync_done = define("SYNC_DONE", catalog::Role::ends, 's');

  /// On lcore 0. It waits from one tick after its begin.
  void write(std::uint64_t begin, std::uint64_t end, std::uint64_t commit,
             std::uint64_t address = 1) {
    event(0, begin, write_new, {address});
    event(0, begin + 1, write_waits, {address, {commit}});
    event(0, end, write_done, {address});
  }

  /// On lcore 1, with a sync for its last 10 ticks but one. `waits_for` is 0 for none.
  void commit(std::uint64_t begin, std::uint64_t end, std::uint64_t number,
              std::uint64_t waits_for = 0) {
    event(1, begin, commit_new, {number});
    if (waits_for != 0) event(1, begin + 1, commit_waits, {number, {waits_for}});
    event(1, end - 11, sync_new, {number, {number}});
    event(1, end - 1, sync_done, {number});
    event(1, end, commit_done, {number});
  }

 private:
  std::uint32_t define_wait(const std::string& name, char prefix) {
    const std::uint32_t id = define(name, catalog::Role::step, prefix, {{"commit"}});
    info().tracepoints.back().waits.push_back({0, {"c_type", 'c'}});
    return id;
  }
};

}  // namespace shmtrace::test
