// Requests that waited behind one with a mark.
#include "analysis/why/inquiry.hpp"

namespace shmtrace::analysis::why {
namespace {

/// `line` is one thread's or one owner's delays, by end.
void add_convoys(const Table& table, const DelayList& line, std::vector<DelayList>& convoys) {
  for (auto first = line.begin(); first != line.end();) {
    const Span head = table.delays[*first].span;
    const auto last = std::find_if(first + 1, line.end(), [&](std::uint32_t delay) {
      return table.delays[delay].span.start >= head.end + head.ticks();
    });
    const auto waiting = std::count_if(first, last, [&](std::uint32_t delay) {
      return table.delays[delay].span.start < head.end;
    });
    if (waiting >= 3) convoys.emplace_back(first, last);
    first = last;
  }
}

std::vector<DelayList> convoys_by(const Inquiry& inquiry, bool is_by_owner) {
  const Table& table = inquiry.table;
  std::map<std::pair<std::uint64_t, std::uint64_t>, DelayList> lines;
  for (const std::uint32_t index : inquiry.open_delays()) {
    const Delay& delay = table.delays[index];
    const model::Stream& thread = table.thread(delay.thread);
    if (!is_by_owner) lines[{thread.lane, thread.generation}].push_back(index);
    if (is_by_owner && delay.owner != 0) lines[{delay.owner, 0}].push_back(index);
  }
  std::vector<DelayList> convoys;
  for (const auto& [key, line] : lines) add_convoys(table, line, convoys);
  return convoys;
}

struct Led {
  std::uint32_t leader;
  const DelayList* convoy;
};

/// By the leader's place. A successor's start may be stamped just before its leader's end.
std::map<std::uint32_t, std::vector<Led>> find_leaders(const Table& table,
                                                       const std::vector<DelayList>& convoys) {
  std::map<std::uint32_t, std::vector<Led>> leaders;
  for (const DelayList& convoy : convoys) {
    double mean = 0;
    for (const std::uint32_t member : convoy) {
      mean += table.delays[member].excess / static_cast<double>(convoy.size());
    }
    std::vector<std::uint32_t> places;
    for (const std::uint32_t member : convoy) {
      const Delay& delay = table.delays[member];
      if (delay.span.end - table.delays[convoy[0]].span.end > table.plan.least_delay / 2) break;
      if (std::ranges::count(places, delay.place) != 0) continue;
      places.push_back(delay.place);
      if (delay.excess >= mean / 2) leaders[delay.place].push_back({member, &convoy});
    }
  }
  return leaders;
}

std::optional<Suspect> suspect_leaders(const Table& table, std::uint32_t place,
                                       const std::vector<Led>& all) {
  DelayList leaders;
  double share = 0;
  for (const Led& led : all) {
    leaders.push_back(led.leader);
    share += table.share_of(*led.convoy);
  }
  if (share < Inquiry::kLeastShare) return std::nullopt;
  const PlaceView view(table, place);
  const Search search(view, RowSet(table.rows.size(), 1), table.rows_of(leaders));
  const auto term = search.best([](std::size_t column) { return column != Table::kTsc; });
  if (!term || !search.contrast(Mark{*term}).stands()) return std::nullopt;

  Suspect suspect{.kind = Finding::Kind::blocking, .mark = {*term}, .leader_place = place};
  leaders.clear();
  std::size_t followers = 0;
  std::size_t marked_followers = 0;
  for (const Led& led : all) {
    const std::uint32_t row = table.delays[led.leader].row;
    if (!meets(view, suspect.mark, row)) continue;
    leaders.push_back(led.leader);
    for (const std::uint32_t member : *led.convoy) {
      suspect.delays.push_back(member);
      if (table.delays[member].row == row) continue;
      ++followers;
      marked_followers += meets(view, suspect.mark, table.delays[member].row) ? 1 : 0;
    }
  }
  if (table.slots_of(leaders) < 3 || table.share_of(suspect.delays) < share / 2 || followers == 0 ||
      marked_followers * 5 > followers) {
    return std::nullopt;
  }
  return suspect;
}

}  // namespace

std::vector<DelayList> find_convoys(const Inquiry& inquiry) {
  std::vector<DelayList> convoys = convoys_by(inquiry, false);
  std::ranges::move(convoys_by(inquiry, true), std::back_inserter(convoys));
  return convoys;
}

void find_blocking(Inquiry& inquiry) {
  const Table& table = inquiry.table;
  for (bool has_found = true; has_found;) {
    Suspect largest;
    for (const bool is_by_owner : {false, true}) {
      const std::vector<DelayList> convoys = convoys_by(inquiry, is_by_owner);
      for (const auto& [place, leaders] : find_leaders(table, convoys)) {
        std::optional<Suspect> suspect = suspect_leaders(table, place, leaders);
        if (suspect && table.share_of(suspect->delays) > table.share_of(largest.delays)) {
          largest = std::move(*suspect);
        }
      }
    }
    // What the same leaders did in another line is the same cause.
    const auto same = std::ranges::find_if(inquiry.suspects, [&](const Suspect& known) {
      return !largest.mark.empty() && known.mark[0].column == largest.mark[0].column &&
             known.mark[0].low == largest.mark[0].low && known.mark[0].high == largest.mark[0].high;
    });
    if (same != inquiry.suspects.end()) {
      inquiry.take(largest.delays, *same);
    } else {
      has_found = inquiry.accuse(std::move(largest));
    }
  }
}

}  // namespace shmtrace::analysis::why
