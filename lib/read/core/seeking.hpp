// Chooses where a reader starts: as late as gives what a pass from the beginning would.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "model/life.hpp"
#include "read/core/family.hpp"
#include "read/core/trace_set.hpp"

namespace shmtrace::core {

/// How much of a trace the reader's batches must hold.
enum class Coverage : std::uint8_t {
  everything,
  selected_events,   ///< With their ids, ages and parents.
  selected_objects,  ///< And each object that has one of them, from its begin to its outcome.
};

struct Start {
  std::uint64_t tsc = 0;  ///< 0 for the beginning.
  /// The objects in flight then. Without them the start is cold: it knows only how many began.
  std::shared_ptr<const std::string> checkpoint = {};
  std::optional<std::uint64_t> origin = {};  ///< Time 0, which only the beginning may tell.
  std::optional<Family> family = {};         ///< Of the query's object.
  /// Only these processes, from the first up to the second.
  std::optional<std::pair<std::uint32_t, std::uint32_t>> processes = {};

  [[nodiscard]] bool is_cold() const noexcept { return tsc != 0 && !checkpoint; }
};

/// Null unless readers of these traces can start in the middle and stop early.
[[nodiscard]] const model::Outline* outline_for_seeking(const TraceSet& traces,
                                                        const model::Schema& schema,
                                                        const Effort& effort);

/// Tries cold starts further and further back, then checkpoints, each with a trial run that looks
/// for anything selected that depends on what came before. Throws for a wrong query.
[[nodiscard]] Start choose_start(const TraceSet& traces, const Query& query, model::LifeParts parts,
                                 Coverage coverage);

class Reader;

/// Ticks, with both ends included.
using TimeSpan = std::pair<std::uint64_t, std::uint64_t>;
/// Is given a reader, and the places of the spans that it covers.
using Look = std::function<void(Reader&, const std::vector<std::size_t>& spans)>;

/// Gives each span to one call of `look`, whose reader selects every object with an event in it,
/// and their descendants. Where seeking does not pay, one reader selects everything.
void look_again(const Reader& first_pass, const std::vector<TimeSpan>& spans, const Look& look);

}  // namespace shmtrace::core
