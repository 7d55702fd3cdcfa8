#include "output/perfetto/perfetto.hpp"

#include <fmt/format.h>

#include "output/perfetto/calls.hpp"
#include "output/perfetto/gauges.hpp"
#include "output/perfetto/kernel.hpp"
#include "output/perfetto/objects.hpp"
#include "output/perfetto/stalls.hpp"

namespace shmtrace::output {
namespace perfetto {
namespace {

/// Hands each event to the part that draws it.
class Exporter {
 public:
  Exporter(const core::Reader& reader, File& file, std::uint64_t first_tsc,
           const analysis::Stalls& longest)
      : canvas_(reader, file, first_tsc),
        objects_(canvas_),
        call_slices_(canvas_),
        calls_(reader, call_slices_),
        cpus_(canvas_),
        gauges_(canvas_),
        stalls_(canvas_, longest) {
    if (const auto wall_ns = reader.info().wall_ns_of(first_tsc)) {
      file.pair_with_wall_clock(canvas_.time_of(first_tsc), *wall_ns);
    }
  }

  void add(const model::Batch& batch) {
    objects_.add_waits(batch);
    for_each_in_order(
        batch, [&](const model::Event& event) { add(event); },
        [&](const model::Life& life) { objects_.close(life); });
  }

  void add(const model::Event& event) {
    using model::Kind;
    if (event.thread->kind == model::ThreadKind::kernel) cpus_.add(event);
    const bool may_be_step = event.kind == Kind::tracepoint || event.life != nullptr;
    if (may_be_step ? objects_.add(event) : calls_.add(event)) return;
    if (!event.is_selected) return;
    switch (event.kind) {
      case Kind::stall:
        return stalls_.add(event);
      case Kind::loss:
        return add_loss(event);
      case Kind::mark:
        return add_mark(event, event.text(0));
      case Kind::change:
        return add_mark(event, event.change().text);
      default:
        ++totals_.instants;
        if (event.tracepoint->form == catalog::Form::gauge) return gauges_.add(event);
        if (event.tracepoint->form == catalog::Form::log) return canvas_.add_log(event);
        return canvas_.add_instant(event);
    }
  }

  ExportTotals finish() {
    calls_.finish();
    cpus_.finish();
    stalls_.flush();
    totals_.complete = objects_.complete();
    totals_.incomplete = objects_.incomplete();
    totals_.calls = call_slices_.count();
    totals_.stalls = stalls_.count();
    totals_.has_doubtful_pairs = canvas_.reader().tracker().doubtful_types() != 0;
    return totals_;
  }

 private:
  void add_mark(const model::Event& event, std::string_view text) {
    ++totals_.instants;
    canvas_.file().instant(canvas_.events_track(*event.thread), canvas_.time_of(event.tsc),
                           {Category::mark, 0, text});
  }

  void add_loss(const model::Event& event) {
    ++totals_.losses;
    const model::Loss loss = event.loss();
    File& file = canvas_.file();
    Details details;
    if (loss.count != 0) details.number(file.key("count"), loss.count);
    if (loss.kind == model::LossKind::inferred) details.flag(file.key("inferred"), true);
    // One that has no event on one side is drawn at the other.
    const std::uint64_t until = loss.until != UINT64_MAX ? loss.until : loss.from;
    const std::uint64_t from = loss.from != 0 ? loss.from : until;
    const std::string name =
        loss.count != 0 ? fmt::format("LOST {} EVENTS", loss.count) : "LOST EVENTS";
    canvas_.lanes(*event.thread, "losses")
        .add_slice(canvas_.time_of(from), canvas_.time_of(until), {Category::loss, 0, name},
                   details.bytes());
  }

  Canvas canvas_;
  ObjectSlices objects_;
  CallSlices call_slices_;
  analysis::Calls calls_;
  CpuSlices cpus_;
  GaugeTracks gauges_;
  StallSlices stalls_;
  ExportTotals totals_;
};

std::uint64_t first_tsc_in(const model::Batch& batch, const core::Reader& reader) {
  const auto first = std::ranges::find_if(
      batch.events, [](const model::Event& event) { return event.kind != model::Kind::loss; });
  return first != batch.events.end() ? first->tsc : reader.scale().origin();
}

}  // namespace
}  // namespace perfetto

ExportTotals write_perfetto(const core::TraceSet& traces, const core::Query& query, std::size_t top,
                            const Sink& sink) {
  const analysis::Stalls longest = analysis::find_stalls(traces, query, top);
  core::Reader reader(traces, query);
  model::Batch batch;
  bool has_more = reader.next(batch);
  perfetto::File file(sink, traces.sources());
  perfetto::Exporter exporter(reader, file, perfetto::first_tsc_in(batch, reader), longest);
  for (; has_more; has_more = reader.next(batch)) exporter.add(batch);
  ExportTotals totals = exporter.finish();
  file.flush();
  totals.bytes = file.bytes();
  return totals;
}

}  // namespace shmtrace::output
