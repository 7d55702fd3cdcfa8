// Turns suspects into findings with their evidence, and remarks on the rest.
#include <cmath>

#include "analysis/why/inquiry.hpp"

namespace shmtrace::analysis::why {
namespace {

std::uint64_t ns_of(const Table& table, double ticks) {
  return table.reader.scale().ns(static_cast<std::uint64_t>(std::min(ticks, 1e19)));
}

Place name_place(const Table& table, std::uint32_t place) {
  const model::Schema& schema = table.reader.schema();
  const PlaceKey key = table.plan.places.keys()[place];
  const model::Tracepoint& to = schema.tracepoints()[key.to];
  return {layer_name(schema, to.type, key.parent_type), schema.tracepoints()[key.from].name,
          to.name};
}

Condition name_term(const Table& table, const Term& term) {
  const Column& column = table.columns[term.column];
  const auto value = [&](std::uint32_t code) {
    return value_of(table.reader.schema(), column.key, column.values[code], table.texts);
  };
  Condition condition = condition_on(table.reader.schema(), column.key);
  if (term.column == Table::kLcore) {
    condition.process = static_cast<std::uint32_t>(column.values[term.low] >> 32);
    condition.equals = column.values[term.low] & UINT32_MAX;
    for (const model::Stream& thread : table.reader.streams()) {
      const bool is_it =
          table.lcore_codes[thread.index] == term.low && thread.kind == model::ThreadKind::named;
      if (is_it) condition.word = thread.name;
    }
  } else if (!term.is_range) {
    condition.equals = value(term.low);
    condition.word = word_for(table.reader.schema(), column.key, column.values[term.low]);
  } else {
    if (term.low != 0) condition.min = value(term.low);
    if (term.high + 1 != column.values.size()) condition.max = value(term.high);
  }
  return condition;
}

Episodes episodes_of(const Table& table, std::vector<Span> spans) {
  std::ranges::sort(spans);
  std::vector<Span> merged;
  for (const Span& span : spans) {
    if (merged.empty() || span.start > merged.back().end) merged.push_back(span);
    merged.back().end = std::max(merged.back().end, span.end);
  }
  Episodes episodes{.count = merged.size()};
  if (merged.size() >= 4) {
    std::vector<std::uint64_t> steps;
    for (std::size_t i = 1; i < merged.size(); ++i) {
      steps.push_back(merged[i].start - merged[i - 1].start);
    }
    std::ranges::sort(steps);
    const std::uint64_t median = steps[steps.size() / 2];
    const auto regular = std::ranges::count_if(steps, [&](std::uint64_t step) {
      return std::max(step, median) - std::min(step, median) <= median / 10;
    });
    if (4 * regular >= 3 * std::ssize(steps)) episodes.every_ns = table.reader.scale().ns(median);
  }
  std::ranges::stable_sort(merged, std::greater(), &Span::ticks);
  merged.resize(std::min(merged.size(), Episodes::kMostListed));
  std::ranges::sort(merged);
  for (const Span& span : merged) episodes.longest.push_back({span.start, span.end});
  return episodes;
}

std::vector<Span> spans_of(const Table& table, const DelayList& list) {
  std::vector<Span> spans;
  for (const std::uint32_t delay : list) spans.push_back(table.delays[delay].span);
  return spans;
}

/// Sets all but the episodes. The example is the median of the tail's rows among `rows`.
void locate(Excess& excess, const PlaceView& view, double share, const RowSet& rows) {
  const Table& table = view.table;
  const model::Schema& schema = table.reader.schema();
  excess.root = type_name(schema, table.plan.type);
  excess.place = name_place(table, view.place);
  excess.share = std::min(share, 1.0);
  excess.excess_ns = ns_of(table, share * table.tail_excess);
  std::vector<std::pair<float, std::size_t>> slow;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows[row] != 0 && table.rows[row].is_tail) slow.emplace_back(view.ticks[row], row);
  }
  if (slow.empty()) return;
  std::ranges::sort(slow);
  const Row& median = table.rows[slow[slow.size() / 2].second];
  excess.example = {name_object(schema, median.id, median.begin_tsc),
                    table.reader.scale().ns(median.ticks), median.id, median.begin_tsc,
                    median.ticks};
}

std::uint32_t main_place(const Table& table, const DelayList& list) {
  std::vector<double> shares(table.place_shares.size());
  for (const std::uint32_t delay : list) {
    shares[table.delays[delay].place] += table.share_of(table.delays[delay]);
  }
  return static_cast<std::uint32_t>(std::ranges::max_element(shares) - shares.begin());
}

void add_also(Finding& finding, const Search& search, const Suspect& suspect) {
  const PlaceView& view = search.view();
  std::vector<Term> terms;
  for (std::size_t column = 0; column < view.table.columns.size(); ++column) {
    const bool tells_time = column == Table::kTsc || view.column(column).is_counter;
    if (std::ranges::count(suspect.mark, column, &Term::column) != 0 ||
        (tells_time && finding.episodes.count != 0)) {
      continue;
    }
    const std::optional<Term> term = search.best_of(column);
    if (term && search.contrast(Mark{*term}).is_notable()) terms.push_back(*term);
  }
  std::ranges::stable_sort(terms, std::greater(), &Term::score);
  terms.resize(std::min<std::size_t>(terms.size(), 3));
  for (const Term& term : terms) {
    finding.also.emplace_back(name_term(view.table, term),
                              view.table.prevalence_of(split_all(view, {term}).marked));
  }
}

Explanation kernel_cause(const Table& table, const Suspect& suspect) {
  std::vector<Interval> intervals;
  intervals.reserve(suspect.pauses.size());
  for (const auto& [index, pause] : suspect.pauses) {
    const model::Stream& thread = table.thread(index);
    if (thread.is_application()) intervals.push_back({thread, pause.start, pause.end});
  }
  Explanation sum;
  for (const Explanation& each : explain(table.reader.traces(), intervals)) sum.add(each);
  return sum;
}

std::vector<Span> spans_of(const Table& table, const Suspect& suspect) {
  if (suspect.kind == Finding::Kind::blocking || suspect.kind == Finding::Kind::burst) {
    return spans_of(table, suspect.delays);
  }
  std::vector<Span> spans;
  for (const auto& [thread, pause] : suspect.pauses) spans.push_back(pause);
  const std::vector<std::uint64_t>& times = table.columns[Table::kTsc].values;
  for (const Term& term : suspect.mark) {
    if (term.column == Table::kTsc) spans.push_back({times[term.low], times[term.high]});
  }
  return spans;
}

Finding finding_of(const Table& table, const Suspect& suspect) {
  const PlaceView view(table, main_place(table, suspect.delays));
  DelayList here = suspect.delays;
  std::erase_if(here, [&](std::uint32_t delay) { return table.delays[delay].place != view.place; });
  const RowSet delayed = table.rows_of(here);
  Finding finding;
  finding.kind = suspect.kind;
  locate(finding, view, table.share_of(suspect.delays), delayed);
  finding.episodes = episodes_of(table, spans_of(table, suspect));
  for (const Term& term : suspect.mark) finding.where.push_back(name_term(table, term));

  const RowSet all(table.rows.size(), 1);
  const Search search(view, all, delayed);
  const Split sides = suspect.kind > Finding::Kind::burst
                          ? search.split(suspect.mark)
                          : Split{table.rows_of(suspect.delays), all};
  const Contrast contrast = search.contrast(sides);
  finding.prevalence = table.prevalence_of(sides.marked);
  finding.marked_ns = ns_of(table, contrast.marked.mean_ticks());
  finding.unmarked_ns = ns_of(table, contrast.others.mean_ticks());
  add_also(finding, search, suspect);

  if (suspect.kind == Finding::Kind::blocking) {
    finding.leader_place = name_place(table, suspect.leader_place);
  }
  finding.kernel = kernel_cause(table, suspect);
  finding.usual_arrivals = suspect.usual_arrivals;
  finding.least_arrivals = suspect.least_arrivals;
  return finding;
}

/// The delays in `place` of the convoys that have three members there.
DelayList queued_in(const Table& table, const std::vector<DelayList>& convoys,
                    std::uint32_t place) {
  DelayList queued;
  for (DelayList members : convoys) {
    std::erase_if(members, [&](std::uint32_t delay) { return table.delays[delay].place != place; });
    if (members.size() >= 3) queued.insert(queued.end(), members.begin(), members.end());
  }
  std::ranges::sort(queued);
  queued.erase(std::unique(queued.begin(), queued.end()), queued.end());
  return queued;
}

std::vector<Remark> remarks_on(const Inquiry& inquiry) {
  const Table& table = inquiry.table;
  std::vector<double> shares = table.place_shares;
  for (std::size_t delay = 0; delay < table.delays.size(); ++delay) {
    if (inquiry.is_taken[delay])
      shares[table.delays[delay].place] -= table.share_of(table.delays[delay]);
  }
  const std::vector<DelayList> convoys = find_convoys(inquiry);
  std::vector<Remark> remarks;
  for (std::uint32_t place = 0; place < shares.size(); ++place) {
    if (shares[place] < Inquiry::kLeastShare) continue;
    const PlaceView view(table, place);
    const DelayList open = inquiry.open_delays(place);
    const DelayList queued = queued_in(table, convoys, place);
    Remark& remark = remarks.emplace_back();
    RowSet rows = table.rows_of(open);
    if (table.share_of(queued) >= shares[place] / 2) {
      remark.kind = Remark::Kind::queue;
      remark.episodes = episodes_of(table, spans_of(table, queued));
      rows = table.rows_of(queued);
    } else if (table.share_of(open) < shares[place] / 2) {
      remark.kind = Remark::Kind::spread;
      rows = inquiry.search(view).among();
      for (std::size_t row = 0; row < rows.size(); ++row) {
        if (view.ticks[row] <= static_cast<float>(table.plan.typical[place])) rows[row] = 0;
      }
    }
    locate(remark, view, shares[place], rows);
    remark.visitors =
        static_cast<double>(table.plan.visitors[place]) / static_cast<double>(table.plan.count);
  }
  std::ranges::stable_sort(remarks, std::greater(), &Remark::share);
  return remarks;
}

}  // namespace

void conclude(Inquiry& inquiry, Diagnosis& diagnosis) {
  for (const Suspect& suspect : inquiry.suspects) {
    diagnosis.findings.push_back(finding_of(inquiry.table, suspect));
  }
  std::ranges::move(remarks_on(inquiry), std::back_inserter(diagnosis.remarks));
  if (inquiry.table.fields_left_out == 0) return;
  Remark& remark = diagnosis.remarks.emplace_back();
  remark.kind = Remark::Kind::left_out;
  remark.root = type_name(inquiry.table.reader.schema(), inquiry.table.plan.type);
  remark.what = "the " + std::to_string(inquiry.table.fields_left_out) +
                " fields past 64 that are rarest in the tail";
}

}  // namespace shmtrace::analysis::why
