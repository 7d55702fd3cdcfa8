// Adds up objects: their outcomes and, of the complete ones, the time in each stage.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/common/distribution.hpp"
#include "analysis/common/outcome.hpp"
#include "model/address_map.hpp"
#include "model/schema.hpp"

namespace shmtrace::analysis {

/// Two consecutive events of one object.
struct Stage {
  std::string from;
  std::string to;
  Distribution durations;
};

struct Breakdown {
  std::array<std::uint64_t, kOutcomeNames.size()> outcomes = {};
  Distribution total{};
  std::vector<Stage> stages = {};  ///< The largest share of the time first.

  [[nodiscard]] std::uint64_t count(Outcome outcome) const noexcept {
    return outcomes[static_cast<std::size_t>(outcome)];
  }
  /// From 0 to 1.
  [[nodiscard]] double share_of(const Stage& stage) const noexcept {
    return total.sum_ns() > 0 ? stage.durations.sum_ns() / total.sum_ns() : 0;
  }
};

/// The stages that one object has passed. They count only once it turns out to be complete.
class StageLog {
 public:
  void clear() noexcept {
    steps_.clear();
    if (!folded_.empty()) folded_.clear();
  }
  void add(const model::Tracepoint& from, const model::Tracepoint& to, std::uint64_t ns) {
    if (steps_.size() == kMostSteps) [[unlikely]] {
      fold();
    }
    steps_.push_back({std::uint64_t{from.index} << 32 | to.index, ns});
  }

 private:
  friend class Tally;
  static constexpr std::size_t kMostSteps = 1024;
  struct Step {
    std::uint64_t key;
    std::uint64_t ns;
  };

  /// An object may live as long as the trace, and its memory must not grow with it.
  void fold();

  std::vector<Step> steps_;
  std::map<std::uint64_t, Distribution> folded_;
};

class Tally {
 public:
  /// As for Distribution.
  explicit Tally(std::uint32_t exact_values) : exact_values_(exact_values), total_(exact_values) {}

  void count(Outcome outcome) noexcept { ++outcomes_[static_cast<std::size_t>(outcome)]; }
  void add_complete(std::uint64_t ns, const StageLog& log);

  [[nodiscard]] std::uint64_t complete() const noexcept { return total_.count(); }
  [[nodiscard]] Breakdown finish(const model::Schema& schema) &&;

 private:
  struct Row {
    std::uint64_t key;
    std::uint32_t next;  ///< The row that followed it last time, and most likely will again.
    Distribution durations;
  };

  std::uint32_t row_of(std::uint64_t key);

  std::uint32_t exact_values_;
  std::array<std::uint64_t, kOutcomeNames.size()> outcomes_ = {};
  Distribution total_;
  std::vector<Row> rows_;
  model::AddressMap<std::uint32_t> row_by_key_;
};

}  // namespace shmtrace::analysis
