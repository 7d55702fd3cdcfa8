// Marks the events and objects that a Query asks for.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/life.hpp"
#include "model/owner_cache.hpp"
#include "model/time_scale.hpp"
#include "read/core/family.hpp"
#include "shared/filter/event_list.hpp"
#include "shared/filter/expression.hpp"
#include "shared/filter/lcore_set.hpp"

namespace shmtrace::core {

/// Applies a Query, after ids and ages have been worked out.
///
/// Losses and changes answer only to lcore and time, so no selection hides a gap in what it shows.
class Selector {
 public:
  /// Without a `family`, the query's object has no ancestors. Throws UsageError if the query names
  /// what the trace does not have.
  Selector(const TraceSet& traces, const model::Schema& schema, const Query& query,
           std::optional<Family> family);

  /// Before the first batch.
  void set_times(const model::TimeScale& scale);

  /// Learns which CPUs the threads stay on, so that their lcores select their kernel events too.
  void meet(const std::deque<model::Stream>& streams);

  /// Sets Event::is_selected and Life::is_selected.
  void select(model::Batch& batch);
  /// For one event, which it leaves as it is.
  [[nodiscard]] bool is_selected(const model::Event& event);

  [[nodiscard]] bool includes(const model::Thread& thread) const noexcept;
  /// Null unless the query names an object.
  [[nodiscard]] const Family* family() const noexcept { return family_ ? &*family_ : nullptr; }
  /// The selected ticks, both included.
  [[nodiscard]] std::uint64_t since() const noexcept { return since_; }
  [[nodiscard]] std::uint64_t until() const noexcept { return until_; }

 private:
  struct Rule {
    bool is_listed = true;
    std::unique_ptr<abi::Program> program;
  };

  [[nodiscard]] bool is_listed(std::uint32_t lcore) const noexcept;
  void place(std::uint32_t lcore, std::uint32_t cpu);
  const Rule& rule_for(const model::Tracepoint& tracepoint);
  bool holds(const abi::Program& program, const abi::Instruction& instruction,
             const model::Event& event);

  const model::TraceInfo& info_;
  const model::Schema& schema_;
  const Query& query_;
  model::TimeScale scale_;
  std::map<std::uint32_t, bool>
      cpus_;  ///< Those that do not simply follow the lcore of their number.
  std::size_t streams_met_ = 0;
  std::optional<filter::EventList> events_;
  std::optional<Family> family_;
  std::uint64_t since_ = 0;
  std::uint64_t until_ = UINT64_MAX;
  std::vector<std::optional<Rule>> rules_;                     ///< By Tracepoint::index.
  std::optional<model::OwnerCache<std::string>> owner_names_;  ///< Only for a filter.
};

}  // namespace shmtrace::core
