#include "analysis/why/inquiry.hpp"

namespace shmtrace::analysis::why {

DelayList Inquiry::open_delays(std::optional<std::uint32_t> place) const {
  DelayList list;
  for (std::uint32_t delay = 0; delay < is_taken.size(); ++delay) {
    if (!is_taken[delay] && (!place || table.delays[delay].place == *place)) list.push_back(delay);
  }
  return list;
}

std::vector<std::uint32_t> Inquiry::open_places(double least_share) const {
  std::vector<double> shares(table.place_shares.size());
  for (const std::uint32_t delay : open_delays()) {
    shares[table.delays[delay].place] += table.share_of(table.delays[delay]);
  }
  std::vector<std::uint32_t> places;
  for (std::uint32_t place = 0; place < shares.size(); ++place) {
    if (shares[place] >= least_share) places.push_back(place);
  }
  std::ranges::stable_sort(places, std::greater(),
                           [&](std::uint32_t each) { return shares[each]; });
  return places;
}

Search Inquiry::search(const PlaceView& view) const {
  RowSet among(table.rows.size(), 1);
  RowSet delayed(table.rows.size());
  for (std::size_t index = 0; index < is_taken.size(); ++index) {
    const Delay& delay = table.delays[index];
    if (delay.place != view.place) continue;
    among[delay.row] = delayed[delay.row] = is_taken[index] ? 0 : 1;
  }
  return {view, std::move(among), std::move(delayed)};
}

void Inquiry::take(const DelayList& list, Suspect& suspect) {
  for (const std::uint32_t delay : list) {
    if (!is_taken[delay]) suspect.delays.push_back(delay);
    is_taken[delay] = true;
  }
}

bool Inquiry::accuse(Suspect suspect) {
  DelayList list = std::exchange(suspect.delays, {});
  std::ranges::sort(list);
  list.erase(std::unique(list.begin(), list.end()), list.end());
  if (table.share_of(list) < kLeastShare) return false;
  take(list, suspect);
  suspects.push_back(std::move(suspect));
  return true;
}

}  // namespace shmtrace::analysis::why
