#include "formats/spdk/still_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "formats/spdk/rules.hpp"
#include "formats/spdk/tables.hpp"
#include "model/ledger.hpp"

namespace shmtrace::spdk {
namespace {

constexpr std::uint64_t kSlotsPerPart = 128 * kSlotsPerRead;

/// Rings all have one size, a power of two. spdk_trace_record's histories have any.
bool has_shape_of_recording(const Geometry& geometry) {
  return std::ranges::any_of(geometry.histories, [&](const History& history) {
    return !std::has_single_bit(history.slot_count) ||
           history.slot_count != geometry.histories[0].slot_count;
  });
}

}  // namespace

void describe(const File& file, const Geometry& geometry, model::TraceInfo& info,
              Decoder& decoder) {
  info.path = file.name();
  info.format = "SPDK";
  info.process.dialect = model::Dialect::spdk;
  info.rules = &kRules;
  info.process.tsc_rate = geometry.tsc_rate;
  info.process.layout = fmt::format("SPDK {}", geometry.layout->releases);
  info.tracepoints = read_tracepoints(file, geometry);
  for (const catalog::Description& tracepoint : info.tracepoints) decoder.add(tracepoint);
  for (model::Owner& owner : read_owners(file, geometry, 0, geometry.owner_count)) {
    info.owners.add(std::move(owner));
  }
}

model::Thread thread_of(const History& history) {
  return {.kind = history.name.empty() ? model::ThreadKind::lcore : model::ThreadKind::named,
          .lcore = history.lcore,
          .name = history.name};
}

void report_broken_chains(model::Source& source, const History& history,
                          const Decoder::Result& result) {
  if (result.broken_chains == 0) return;
  source.problems().damage(fmt::format(
      "{}: lcore {} has an event whose chain of arguments is broken, as when the writer is stopped "
      "half-way; it is shown without them",
      source.info().path, history.lcore));
}

/// Each read takes the same number of slots, so that skipping is arithmetic.
class StillSource::Cursor : public model::Lane {
 public:
  Cursor(StillSource& source, const Span& span)
      : source_(source), span_(span), holes_(span.holes) {}

  bool read(model::Words& out) override {
    if (is_finished_) return false;
    const std::size_t start = out.size();
    slots_.clear();
    const std::uint64_t end = std::min(done_ + kSlotsPerRead, span_.count);
    read_slots(source_.file_, span_.history, span_.first + done_,
               std::min(end + kLongestChain, span_.count) - done_, slots_);
    if (done_ == 0) begin(out);
    std::uint64_t at = done_;
    for (; !holes_.empty() && holes_[0].first_slot < end; holes_ = holes_.subspan(1)) {
      const Hole& hole = holes_[0];
      decode(at, hole.first_slot, out);
      if (hole.first_slot >= done_) mark(hole, out);
      at = std::max(at, hole.end_slot);
      if (hole.end_slot > end) break;
    }
    decode(at, end, out);
    done_ = end;
    is_finished_ = done_ == span_.count;
    if (is_finished_) finish(out);
    model::clear_before(source_.geometry_.clear_tsc, out, start);
    return true;
  }

  void skip(std::size_t reads) override {
    if (reads == 0) return;
    has_skipped_ = true;
    is_finished_ = reads >= (span_.count - done_ + kSlotsPerRead - 1) / kSlotsPerRead;
    done_ = is_finished_ ? span_.count : done_ + reads * kSlotsPerRead;
  }

 private:
  void begin(model::Words& out) const {
    model::append_thread(out, thread_of(span_.history));
    if (span_.lost == 0 || (!span_.is_recorded && !holes_.empty())) return;
    const auto first = std::ranges::find_if(
        slots_, [&](const Slot& slot) { return source_.decoder_.is_head(slot); });
    std::uint64_t until = first != slots_.end() ? first->tsc : UINT64_MAX;
    if (!holes_.empty() && holes_[0].from == 0 && holes_[0].until != 0) until = holes_[0].until;
    model::append_loss(out, {0, until, span_.lost});
  }

  void mark(const Hole& hole, model::Words& out) const {
    if (hole.from == 0 || hole.until == 0) return;
    model::append_loss(out, {hole.from, hole.until, span_.is_recorded ? 0 : span_.lost,
                             model::LossKind::inferred});
  }

  void decode(std::uint64_t from, std::uint64_t to, model::Words& out) {
    if (from >= to) return;
    const auto slots = std::span(slots_).subspan(from - done_);
    const Decoder::Result result = source_.decoder_.decode(slots, to - from, out);
    kept_ += result.events;
    if (result.events != 0) last_tsc_ = result.last_tsc;
    // The chain that runs into a hole is broken by the loss, and not by damage.
    const bool meets_hole = !holes_.empty() && holes_[0].first_slot < to + kLongestChain;
    if (result.broken_chains > (meets_hole ? 1U : 0U))
      report_broken_chains(source_, span_.history, result);
  }

  /// Calls that stored nothing, or came after the slots were copied.
  void finish(model::Words& out) const {
    std::uint64_t late = 0;
    if (!span_.is_counted) {
      late = has_skipped_ ? source_.count_late_calls(span_)
                          : span_.calls - std::min(span_.calls, kept_);
    }
    if (late != 0 || span_.lacks_end) model::append_loss(out, {last_tsc_, UINT64_MAX, late});
  }

  StillSource& source_;
  const Span& span_;
  std::span<const Hole> holes_;
  Slots slots_;
  std::uint64_t done_ = 0;
  std::uint64_t kept_ = 0;
  std::uint64_t last_tsc_ = 0;
  bool has_skipped_ = false;
  bool is_finished_ = false;
};

StillSource::StillSource(File file, Geometry geometry, model::Problems& problems)
    : Source(problems),
      file_(std::move(file)),
      geometry_(std::move(geometry)),
      decoder_(geometry_.tables.tracepoint_count) {
  describe(file_, geometry_, info(), decoder_);
  if (geometry_.is_cut) {
    problems.damage(fmt::format("{} is cut short at byte {}; what it holds is shown", info().path,
                                file_.size()));
  }
  if (geometry_.is_repaired) {
    problems.warn(info().path +
                  " is shorter than its tables say, because SPDK v26.05's recorder leaves out the "
                  "counters of idle lcores; no event is missing");
  }
  const bool is_recording = has_shape_of_recording(geometry_);
  auto& sizes = info().sizes.emplace();
  for (const History& history : geometry_.histories) {
    if (history.slot_count == 0) continue;
    const Span span = measure(history, is_recording);
    // Old layouts hold all 128 rings, used or not.
    if (span.count == 0 && span.calls == 0 && geometry_.layout->letter < 'E') continue;
    sizes[history.lcore] = history.slot_count;
    spans_.push_back(span);
  }
}

std::vector<std::size_t> StillSource::lanes_with_unplaced_loss() const {
  std::vector<std::size_t> lanes;
  for (std::size_t lane = 0; lane < spans_.size(); ++lane) {
    if (spans_[lane].is_recorded && spans_[lane].lost != 0) lanes.push_back(lane);
  }
  return lanes;
}

std::size_t StillSource::part_count(std::size_t lane) const {
  return (spans_.at(lane).count + kSlotsPerPart - 1) / kSlotsPerPart;
}

void StillSource::glance(std::size_t lane, std::size_t part,
                         std::span<const model::Interest> interests, const Visitor& visit) const {
  std::vector<model::Interest> by_slot_id(geometry_.tables.tracepoint_count + 1);
  for (std::size_t id = 0; id + 1 < by_slot_id.size(); ++id) {
    const std::size_t record_id = id + SHMTRACE_ID_FIRST_USER;
    if (record_id < interests.size() && interests[record_id].is_wanted)
      by_slot_id[id] = interests[record_id];
  }
  const Span& span = spans_.at(lane);
  const std::uint64_t end = std::min(span.count, (part + 1) * kSlotsPerPart);
  Slots slots;
  model::RawVector<model::Sighting> sightings;
  for (std::uint64_t done = part * kSlotsPerPart; done < end; done += kSlotsPerRead) {
    const std::uint64_t heads = std::min(kSlotsPerRead, end - done);
    slots.clear();
    read_slots(file_, span.history, span.first + done,
               std::min(heads + decoder_.longest_chain(), span.count - done), slots);
    decoder_.sight(slots, heads, by_slot_id, sightings);
    visit(sightings);
  }
}

std::uint64_t StillSource::count_kept(const Span& span) const {
  std::uint64_t kept = 0;
  Slots slots;
  for (std::uint64_t done = 0; done < span.count; done += slots.size()) {
    slots.clear();
    read_slots(file_, span.history, done, std::min(kSlotsPerRead, span.count - done), slots);
    kept += decoder_.count_events(slots);
  }
  return kept;
}

std::uint64_t StillSource::count_late_calls(const Span& span) const {
  const std::vector<std::uint64_t> counters = read_counters(file_, span.history);
  std::uint64_t slots = 0;
  for (std::uint32_t id = 0; id < counters.size(); ++id)
    slots += counters[id] * decoder_.slots_of(id);
  // The counters of a whole file account for its slots exactly, and then need no second count.
  if (slots == span.count && time_at(span.history, slots - 1) != 0) return 0;
  return span.calls - std::min(span.calls, count_kept(span));
}

std::uint64_t StillSource::time_at(const History& history, std::uint64_t slot) const {
  return load<std::uint64_t>(file_, history.slots_at + slot % history.slot_count * sizeof(Slot));
}

/// The write counter says where a ring's oldest slot is. But a writer that was stopped half-way,
/// or that ran on while the file was copied, has put newer slots there.
std::uint64_t StillSource::find_oldest(const History& history, std::uint64_t written) const {
  const std::uint64_t size = history.slot_count;
  const std::uint64_t stated = written % size;
  std::uint64_t recent = 0;  // Of several, since the newest event may be back-dated.
  for (std::uint64_t back = 1; back <= std::min<std::uint64_t>(8, size / 2); ++back) {
    recent = std::max(recent, time_at(history, stated + size - back));
  }
  Slots slots;
  for (std::uint64_t done = 0; done < size; done += slots.size()) {
    slots.clear();
    read_slots(file_, history, stated + done, std::min(kSlotsPerRead, size - done), slots);
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (slots[i].tsc < recent || slots[i].tsc == 0) return (stated + done + i) % size;
    }
  }
  return stated;
}

StillSource::Span StillSource::measure(const History& history, bool is_recording) const {
  Span span{history};
  const std::vector<std::uint64_t> counters = read_counters(file_, history);
  span.calls = std::accumulate(counters.begin(), counters.end(), std::uint64_t{0});
  const std::uint64_t size = history.slot_count;
  const std::uint64_t present =
      (file_.size() - std::min(file_.size(), history.slots_at)) / sizeof(Slot);
  span.count = std::min(size, present);
  const auto written = load<std::uint64_t>(file_, history.written_at);
  const std::uint64_t first_time = time_at(history, 0);
  const std::uint64_t last_time = time_at(history, size - 1);
  if (first_time == 0 && written == 0) span.count = 0;
  if (span.count == 0 || (written <= size && (is_recording || last_time == 0))) return span;

  span.is_recorded =
      is_recording || (first_time < last_time && first_time <= time_at(history, written));
  if (present < size) {
    span.history.slot_count = present;
    // The slots that a ring lacks lie between its oldest and its newest.
    if (!is_recording && written % size < present && time_at(history, written) < first_time) {
      span.first = written % size;
      const std::uint64_t seam = present - span.first;
      span.holes = {{seam, seam, time_at(history, present - 1), first_time}};
    } else {
      span.is_recorded = is_recording;
      span.lacks_end = true;
    }
  } else if (!span.is_recorded) {
    span.first = last_time != 0 ? find_oldest(history, written) : written % size;
  }
  std::uint64_t kept = 0;
  if (span.is_recorded) {
    Survey survey = survey_laps(file_, span.history, span.count, decoder_);
    kept = survey.events;
    span.holes = std::move(survey.holes);
  } else {
    kept = count_kept(span);
  }
  span.is_counted = true;
  span.lost = span.calls - std::min(span.calls, kept);
  return span;
}

std::unique_ptr<model::Lane> StillSource::open_lane(std::size_t index) {
  return std::make_unique<Cursor>(*this, spans_.at(index));
}

}  // namespace shmtrace::spdk
