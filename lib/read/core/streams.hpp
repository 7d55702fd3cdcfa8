// Gives each thread of a trace set one Stream, however often its lane is opened.
#pragma once

#include <deque>
#include <map>

#include "model/event.hpp"

namespace shmtrace::core {

/// Addresses are stable, and a Stream's index is its place here.
class Streams {
 public:
  /// `lane` counts through all processes.
  const model::Stream& of(const model::Thread& thread, std::uint32_t process, std::uint32_t lane) {
    const auto [found, is_new] = by_lane_.try_emplace({lane, thread.generation});
    if (!is_new) return *found->second;
    const auto index = static_cast<std::uint32_t>(all_.size());
    return *(found->second = &all_.emplace_back(model::Stream{thread, index, lane, process}));
  }

  [[nodiscard]] const std::deque<model::Stream>& all() const noexcept { return all_; }

 private:
  std::deque<model::Stream> all_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, const model::Stream*> by_lane_;
};

}  // namespace shmtrace::core
