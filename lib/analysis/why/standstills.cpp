// Requests that waited for a thread that stalled or fell silent.
#include "analysis/why/inquiry.hpp"

namespace shmtrace::analysis::why {
namespace {

/// `pauses` do not overlap, so both their starts and their ends ascend.
std::vector<std::size_t> count_held(const Table& table, const DelayList& delays,
                                    const std::vector<Span>& pauses) {
  std::vector<std::size_t> held(pauses.size());
  for (const std::uint32_t delay : delays) {
    // A pause that has half of it has its middle.
    const Span span = table.delays[delay].span;
    const auto pause =
        std::ranges::lower_bound(pauses, span.start + span.ticks() / 2, {}, &Span::end);
    if (pause == pauses.end() || pause->start >= span.end) continue;
    const std::uint64_t inside =
        std::min(span.end, pause->end) - std::max(span.start, pause->start);
    if (inside >= span.ticks() / 2) ++held[static_cast<std::size_t>(pause - pauses.begin())];
  }
  return held;
}

Suspect suspect_thread(const Table& table, std::uint32_t thread, const DelayList& delays,
                       std::vector<Span> pauses) {
  const bool has_heartbeat = table.plan.has_heartbeat[thread];
  Suspect suspect{has_heartbeat ? Finding::Kind::stall : Finding::Kind::silence};
  std::erase_if(pauses, [&](const Span& pause) {
    return pause.ticks() <
           (has_heartbeat ? table.plan.least_delay : table.plan.least_silence[thread]);
  });
  const std::vector<std::size_t> held = count_held(table, delays, pauses);
  std::vector<Span> holding;
  std::size_t all_held = 0;
  std::uint64_t longest = 0;
  for (std::size_t index = 0; index < pauses.size(); ++index) {
    if (held[index] == 0) continue;
    holding.push_back(pauses[index]);
    all_held += held[index];
    longest = std::max(longest, pauses[index].ticks());
  }
  // One request may just be waiting for a device.
  if (!has_heartbeat && all_held < 2 * holding.size()) return suspect;
  for (const Span& pause : holding) suspect.pauses.emplace_back(thread, pause);
  // The backlog takes about as long again to clear.
  for (const std::uint32_t delay : delays) {
    const Span span = table.delays[delay].span;
    auto pause = std::ranges::lower_bound(holding, span.start - std::min(span.start, longest), {},
                                          &Span::end);
    for (; pause != holding.end() && pause->start < span.end; ++pause) {
      if (span.start >= pause->end + pause->ticks() || span.ticks() / 4 > pause->ticks()) continue;
      suspect.delays.push_back(delay);
      break;
    }
  }
  return suspect;
}

void add_to(Suspect& sum, const Suspect& part) {
  sum.kind = part.kind;
  sum.delays.insert(sum.delays.end(), part.delays.begin(), part.delays.end());
  sum.pauses.insert(sum.pauses.end(), part.pauses.begin(), part.pauses.end());
}

}  // namespace

void find_pauses(Inquiry& inquiry, const std::vector<std::vector<Span>>& pauses) {
  const Table& table = inquiry.table;
  std::map<std::uint32_t, DelayList> by_thread;
  for (const std::uint32_t delay : inquiry.open_delays()) {
    by_thread[table.delays[delay].thread].push_back(delay);
  }
  std::map<Finding::Kind, std::map<std::uint32_t, Suspect>> by_kind_and_lcore;
  for (const auto& [thread, delays] : by_thread) {
    const Suspect suspect = suspect_thread(table, thread, delays, pauses[thread]);
    if (suspect.delays.empty()) continue;
    add_to(by_kind_and_lcore[suspect.kind][table.lcore_codes[thread]], suspect);
  }
  for (auto& [kind, by_lcore] : by_kind_and_lcore) {
    Suspect all;
    double largest = 0;
    for (auto& [code, suspect] : by_lcore) {
      suspect.mark = {{Table::kLcore, code, code}};
      largest = std::max(largest, table.share_of(suspect.delays));
      add_to(all, suspect);
    }
    if (largest < table.share_of(all.delays) / 2) {
      inquiry.accuse(std::move(all));
      continue;
    }
    for (auto& [code, suspect] : by_lcore) inquiry.accuse(std::move(suspect));
  }
}

}  // namespace shmtrace::analysis::why
