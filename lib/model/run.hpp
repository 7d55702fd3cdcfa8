// Sums up a lane's records in one pass, for all who keep accounts of them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "model/record.hpp"

namespace shmtrace::model {

/// Consecutive events, or one record that is no event.
struct Run {
  Record records;
  std::uint64_t events = 0;
  std::uint64_t earliest_tsc = UINT64_MAX;
  std::uint64_t latest_tsc = 0;
  std::uint64_t last_tsc = 0;  ///< Not the latest if that event is back-dated.
};

/// The run that `records` starts with. It takes no further event once it has `enough_words`.
[[nodiscard]] inline Run first_run(Record records, std::size_t enough_words = SIZE_MAX) noexcept {
  if (!is_event(records[0])) return {records.first(abi::record_words(records[0]))};
  Run run;
  const std::uint64_t* at = records.data();
  const std::uint64_t* const end = at + std::min(enough_words, records.size());
  do {
    ++run.events;
    run.last_tsc = at[1];
    run.earliest_tsc = std::min(run.earliest_tsc, run.last_tsc);
    run.latest_tsc = std::max(run.latest_tsc, run.last_tsc);
    at += abi::record_words(*at);
  } while (at < end && is_event(*at));
  run.records = {records.data(), at};
  return run;
}

template <class Visit>
void for_each_run(Record records, Visit visit) {
  while (!records.empty()) {
    const Run run = first_run(records);
    visit(run);
    records = records.subspan(run.records.size());
  }
}

}  // namespace shmtrace::model
