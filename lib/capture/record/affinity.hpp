#pragma once

#include <sched.h>

#include <utility>

#include "model/record.hpp"

namespace shmtrace::capture {

/// Keeps the calling thread off the cores that traced threads are pinned to, while it has others.
class CoreAvoider {
 public:
  void avoid(const model::Thread& thread) noexcept {
    // An lcore of which nothing more is known is pinned to the CPU of its number.
    const bool is_bare_lcore = thread.kind == model::ThreadKind::lcore && thread.tid == 0;
    if (!thread.is_application() || (!thread.cpu && !is_bare_lcore)) return;
    const std::uint32_t cpu = thread.cpu.value_or(thread.lcore);
    if (cpu >= CPU_SETSIZE || CPU_ISSET(cpu, &allowed_) == 0) return;
    if (CPU_COUNT(&allowed_) == 1) {
      // Every core polls. Sharing them all hurts less than sitting on one.
      if (!std::exchange(has_given_up_, true)) sched_setaffinity(0, sizeof original_, &original_);
      return;
    }
    CPU_CLR(cpu, &allowed_);
    sched_setaffinity(0, sizeof allowed_, &allowed_);
  }

  /// Those that it may use and that no traced thread is pinned to.
  [[nodiscard]] int free_cores() const noexcept { return has_given_up_ ? 0 : CPU_COUNT(&allowed_); }

 private:
  static cpu_set_t current() noexcept {
    cpu_set_t set{};
    sched_getaffinity(0, sizeof set, &set);
    return set;
  }

  cpu_set_t original_ = current();
  cpu_set_t allowed_ = original_;
  bool has_given_up_ = false;
};

}  // namespace shmtrace::capture
