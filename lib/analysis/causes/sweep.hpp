// One pass over the kernel's events, which explains intervals as it leaves them behind.
#pragma once

#include <functional>
#include <memory>

#include "analysis/causes/causes.hpp"

namespace shmtrace::analysis {

/// Memory depends on the intervals that have been added and not yet passed.
class CauseSweep {
 public:
  using Done = std::function<void(std::size_t thread, std::size_t tag, Explanation)>;

  CauseSweep(model::Source& source, Done done);
  CauseSweep(const CauseSweep&) = delete;
  CauseSweep& operator=(const CauseSweep&) = delete;
  ~CauseSweep();

  /// Before the first advance(). Threads are numbered from 0.
  std::size_t watch(const model::Thread& thread);
  /// `done` gets its explanation, with `tag`, by the end of finish().
  void add(std::size_t thread, std::uint64_t start_tsc, std::uint64_t end_tsc, std::size_t tag);
  /// No interval that is still to be added starts before `tsc`.
  void advance(std::uint64_t tsc);
  void finish();

  /// The times of the first and last kernel event, after finish(). Nothing without any.
  [[nodiscard]] std::optional<std::pair<std::uint64_t, std::uint64_t>> traced_span() const;

 private:
  class Pass;
  std::unique_ptr<Pass> pass_;
};

}  // namespace shmtrace::analysis
