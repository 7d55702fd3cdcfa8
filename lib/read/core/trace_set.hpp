// The traces that are read as one: a process each, numbered from 0.
#pragma once

#include <vector>

#include "model/source.hpp"

namespace shmtrace::core {

/// It owns nothing. Every source gives its times in ticks of one timeline, which is the clock of
/// the first. Nothing below the merge knows of the others.
class TraceSet {
 public:
  /// One trace is a set too.
  TraceSet(model::Source& only) : sources_{&only} {}
  explicit TraceSet(std::vector<model::Source*> sources) : sources_(std::move(sources)) {}

  [[nodiscard]] const std::vector<model::Source*>& sources() const noexcept { return sources_; }
  [[nodiscard]] model::Source& first() const noexcept { return *sources_.front(); }

 private:
  std::vector<model::Source*> sources_;
};

}  // namespace shmtrace::core
