#include "read/set/first_events.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace shmtrace::set {
namespace {

bool is_traced(model::Record record) {
  const std::uint32_t id = model::record_id(record[0]);
  return model::is_event(record[0]) && id != model::kMarkId && id != model::kChangeId;
}

std::vector<model::Words> first_events(model::Source& source) {
  std::vector<model::Words> firsts;
  for (std::size_t index = 0; index < source.lane_count(); ++index) {
    model::Words first;
    const auto lane = source.open_lane(index);
    for (model::Words words; first.empty() && lane->read(words); words.clear()) {
      model::for_each_record(words, [&](model::Record record) {
        if (first.empty() && is_traced(record)) model::append(first, record);
      });
    }
    if (!first.empty()) firsts.push_back(std::move(first));
  }
  return firsts;
}

/// A snapshot may word the flags of a header differently.
bool is_same_event(model::Record a, model::Record b) {
  return model::record_id(a[0]) == model::record_id(b[0]) &&
         std::ranges::equal(a.subspan(1), b.subspan(1));
}

bool may_be_same(const model::Process& a, const model::Process& b) {
  return a.tsc_rate == b.tsc_rate && (a.pid == b.pid || a.pid == 0 || b.pid == 0) &&
         (a.host == b.host || a.host.empty() || b.host.empty());
}

/// The first events of other processes, by their time.
using Probes = std::multimap<std::uint64_t, std::pair<std::size_t, model::Record>>;

std::set<std::size_t> find_probes(model::Source& source, const Probes& probes) {
  std::set<std::size_t> found;
  if (probes.empty()) return found;
  const std::uint64_t earliest = probes.begin()->first;
  const std::uint64_t latest = probes.rbegin()->first;
  for (std::size_t index = 0; index < source.lane_count(); ++index) {
    const auto lane = source.open_lane(index);
    bool is_past = false;
    for (model::Words words; !is_past && lane->read(words); words.clear()) {
      model::for_each_record(words, [&](model::Record record) {
        if (!is_traced(record)) return;
        is_past = record[1] > latest;
        if (is_past || record[1] < earliest) return;
        for (auto [probe, end] = probes.equal_range(record[1]); probe != end; ++probe) {
          if (is_same_event(probe->second.second, record)) found.insert(probe->second.first);
        }
      });
    }
  }
  return found;
}

}  // namespace

std::optional<std::uint64_t> start_of(model::Source& source) {
  std::optional<std::uint64_t> start = source.info().process.origin;
  for (const model::Words& first : first_events(source))
    start = std::min(start.value_or(UINT64_MAX), first[1]);
  return start;
}

std::vector<std::optional<std::size_t>> find_copies(const core::TraceSet& traces) {
  // Where two traces of one process overlap, the one holds the first event of a lane of the other.
  const std::vector<model::Source*>& sources = traces.sources();
  std::vector<std::optional<std::vector<model::Words>>> firsts(sources.size());
  std::set<std::pair<std::size_t, std::size_t>> overlaps;  // The later one first.
  for (std::size_t process = 0; process < sources.size(); ++process) {
    Probes probes;
    for (std::size_t other = 0; other < sources.size(); ++other) {
      if (other == process ||
          !may_be_same(sources[process]->info().process, sources[other]->info().process)) {
        continue;
      }
      auto& known = firsts[other];
      for (const model::Words& first :
           known ? *known : known.emplace(first_events(*sources[other])))
        probes.emplace(first[1], std::pair(other, model::Record(first)));
    }
    for (const std::size_t other : find_probes(*sources[process], probes))
      overlaps.emplace(std::max(process, other), std::min(process, other));
  }
  std::vector<std::optional<std::size_t>> originals(sources.size());
  for (const auto& [later, earlier] : overlaps) {
    if (!originals[later] && !originals[earlier]) originals[later] = earlier;
  }
  return originals;
}

}  // namespace shmtrace::set
