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

constexpr std::uint64_t kSlotsPerRead = 4096;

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

class StillSource::Cursor : public model::Lane {
 public:
  Cursor(StillSource& source, const Span& span) : source_(source), span_(span), gaps_(span.gaps) {}

  bool read(model::Words& out) override {
    if (is_finished_) return false;
    const std::size_t start = out.size();
    slots_.clear();
    std::size_t heads = std::min(kSlotsPerRead, span_.count - done_);
    read_slots(source_.file_, span_.history, span_.first + done_,
               std::min(heads + kLongestChain, span_.count - done_), slots_);
    if (done_ == 0) begin(out);
    heads = place_gap(heads, out);

    const Decoder::Result result = source_.decoder_.decode(slots_, heads, out);
    report_broken_chains(source_, span_.history, result);
    kept_ += result.events;
    if (result.events != 0) last_tsc_ = result.last_tsc;
    done_ += heads;
    is_finished_ = done_ == span_.count;
    // Calls that stored nothing, or came after the slots were copied.
    const std::uint64_t late = span_.calls - std::min(span_.calls, kept_ + span_.lost);
    if (is_finished_ && (late != 0 || span_.lacks_end)) {
      model::append_loss(out, {last_tsc_, UINT64_MAX, late});
    }
    model::clear_before(source_.geometry_.clear_tsc, out, start);
    return true;
  }

 private:
  void begin(model::Words& out) const {
    model::append_thread(out, thread_of(span_.history));
    if (span_.lost == 0 || !gaps_.empty()) return;
    const auto first = std::ranges::find_if(
        slots_, [&](const Slot& slot) { return source_.decoder_.is_head(slot); });
    model::append_loss(out, {0, first != slots_.end() ? first->tsc : UINT64_MAX, span_.lost});
  }

  /// Marks a gap that is due here, and returns how many slots come before the next one.
  std::size_t place_gap(std::size_t heads, model::Words& out) {
    for (std::size_t i = 0; i < heads && !gaps_.empty(); ++i) {
      if (!source_.decoder_.is_head(slots_[i]) || slots_[i].tsc < gaps_.front().until) continue;
      if (i != 0) return i;
      // The counters do not say how the loss divides, so the first gap carries all of it.
      const std::uint64_t count = gaps_.size() == span_.gaps.size() ? span_.lost : 0;
      model::append_loss(
          out, {gaps_.front().from, gaps_.front().until, count, model::LossKind::inferred});
      gaps_ = gaps_.subspan(1);
    }
    return heads;
  }

  StillSource& source_;
  const Span& span_;
  std::span<const Silence> gaps_;
  Slots slots_;
  std::uint64_t done_ = 0;
  std::uint64_t kept_ = 0;
  std::uint64_t last_tsc_ = 0;
  bool is_finished_ = false;
};

StillSource::StillSource(File file, Geometry geometry, model::Problems& problems,
                         const GapFinder& find_gaps)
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
  std::vector<bool> has_hidden_loss;
  for (const History& history : geometry_.histories) {
    if (history.slot_count == 0) continue;
    const Span span = measure(history, is_recording);
    // Old layouts hold all 128 rings, used or not.
    if (span.count == 0 && span.calls == 0 && geometry_.layout->letter < 'E') continue;
    sizes[history.lcore] = history.slot_count;
    spans_.push_back(span);
    has_hidden_loss.push_back(span.is_recorded && span.lost != 0);
  }
  if (std::count(has_hidden_loss.begin(), has_hidden_loss.end(), true) == 0) return;
  auto gaps = find_gaps(*this, has_hidden_loss);
  for (std::size_t lane = 0; lane < spans_.size(); ++lane) {
    if (has_hidden_loss[lane]) spans_[lane].gaps = std::move(gaps[lane]);
  }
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
      span.gaps = {{time_at(history, present - 1), first_time}};
    } else {
      span.is_recorded = is_recording;
      span.lacks_end = true;
    }
  } else if (!span.is_recorded) {
    span.first = last_time != 0 ? find_oldest(history, written) : written % size;
  }
  std::uint64_t kept = 0;
  Slots slots;
  for (std::uint64_t done = 0; done < span.count; done += slots.size()) {
    slots.clear();
    read_slots(file_, history, done, std::min(kSlotsPerRead, span.count - done), slots);
    kept += decoder_.count_events(slots);
  }
  span.lost = span.calls - std::min(span.calls, kept);
  return span;
}

std::unique_ptr<model::Lane> StillSource::open_lane(std::size_t index) {
  return std::make_unique<Cursor>(*this, spans_.at(index));
}

}  // namespace shmtrace::spdk
