// A stretch of one CPU's time, and the name of what ran in it.
#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "analysis/causes/causes.hpp"

namespace shmtrace::analysis {

inline constexpr std::uint32_t kNoLabel = UINT32_MAX;
inline constexpr std::uint32_t kNoTask = UINT32_MAX;
inline constexpr std::uint32_t kIdleTask = 0;

/// Numbers the names of causes. Past a cap, all new names of a kind share one number.
class CauseLabels {
 public:
  [[nodiscard]] std::uint32_t of(CauseKind kind, std::string_view name);
  [[nodiscard]] const Cause& operator[](std::uint32_t label) const { return causes_[label]; }

 private:
  std::map<std::pair<CauseKind, std::string_view>, std::uint32_t> labels_;
  std::deque<Cause> causes_;
};

struct Span {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  std::uint32_t label = kNoLabel;  ///< What ran, if the trace shows it.
  std::uint32_t task = kNoTask;    ///< The current task, also under an interrupt.
  bool is_task_sure = false;       ///< Otherwise it was current only at one end.
  bool is_lost = false;
};

}  // namespace shmtrace::analysis
