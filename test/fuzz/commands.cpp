#include "fuzz/commands.hpp"

#include <unistd.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "analysis/calls/stacks.hpp"
#include "capture/record/snapshot.hpp"
#include "fuzz/pieces.hpp"
#include "fuzz/targets.hpp"
#include "output/dump/dump.hpp"
#include "output/dump/objects.hpp"
#include "output/html/report.hpp"
#include "output/json/activity.hpp"
#include "output/json/calls.hpp"
#include "output/json/latency.hpp"
#include "output/json/stalls.hpp"
#include "output/json/why.hpp"
#include "output/perfetto/perfetto.hpp"
#include "output/text/activity.hpp"
#include "output/text/graph.hpp"
#include "output/text/latency.hpp"
#include "output/text/stacks.hpp"
#include "output/text/stalls.hpp"
#include "output/text/why.hpp"
#include "read/input/open.hpp"

namespace shmtrace::fuzz {
namespace {

void check_text(std::string_view text) {
  require(std::ranges::none_of(text,
                               [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; }),
          "text has no control characters");
}

template <class Write>
std::string written_by(Write write) {
  std::string text;
  write([&](std::string_view part) { text += part; });
  return text;
}

std::string dumped(model::Source& source, output::DumpOptions options) {
  core::Reader reader(source);
  return written_by([&](const output::Sink& sink) { output::dump(reader, options, sink); });
}

void check_json_lines(const std::string& text) {
  for (std::size_t at = 0, end = 0; (end = text.find('\n', at)) != text.npos; at = end + 1) {
    check_json(std::string_view(text).substr(at, end - at));
  }
}

std::string object_rows(model::Source& source, output::RowForm form) {
  return written_by(
      [&](const output::Sink& sink) { output::write_objects(source, {}, {}, form, sink); });
}

void latency(model::Source& source) {
  const auto latencies = analysis::measure_latency(source, {}, {.slowest = 2});
  check_text(output::latency_text(latencies, {true, true, true}));
  check_json(output::latency_json(latencies, {true, true, true}));
}

void stalls(model::Source& source) {
  const analysis::Stalls found = analysis::find_stalls(source);
  check_text(written_by([&](const output::Sink& sink) { output::write_stalls_text(found, sink); }));
  check_json(written_by([&](const output::Sink& sink) { output::write_stalls_json(found, sink); }));
}

void report(model::Source& source) {
  const analysis::Diagnosis diagnosis = analysis::diagnose(source);
  check_text(output::why_text(diagnosis, ""));
  check_json(output::why_json(diagnosis, ""));
  const analysis::Activity activity = analysis::measure_activity(
      source, {},
      analysis::round_interval(analysis::selected_span_ns(source, {}), output::kMostBars));
  check_text(
      written_by([&](const output::Sink& sink) { output::write_activity_text(activity, sink); }));
  check_json(
      written_by([&](const output::Sink& sink) { output::write_activity_json(activity, sink); }));
  const std::string page = output::report_html(
      {source,
       {},
       analysis::measure_latency(source, {}, {.slowest = 2, .wants_heat_map = true}),
       analysis::find_stalls(source),
       model::count_events(source),
       diagnosis,
       {},
       activity},
      {});
  require(page.find("<script") == page.npos, "the report has no script");
}

void perfetto(model::Source& source) {
  output::write_perfetto(source, {}, 2, [](std::string_view) {});
}

void graph(model::Source& source) {
  analysis::CallPass nested(source, {});
  check_text(written_by([&](const output::Sink& sink) { output::write_graph(nested, 0, sink); }));
  analysis::CallPass summed(source, {});
  check_json(written_by([&](const output::Sink& sink) {
    output::write_call_summary(summed, 0, output::call_summary_json, sink);
  }));
}

void stacks(model::Source& source) {
  const model::Stacks found = analysis::find_stacks(core::Reader(source));
  check_text(output::stacks_text(found));
  check_json(output::stacks_json(found));
}

void snapshot(model::Source& source) {
  File saved = file_of({});
  capture::save(source, {}, File(Descriptor(dup(saved.fd())), "saved"));
  model::Problems problems;
  static_cast<void>(model::count_events(*input::open_trace(std::move(saved), problems)));
}

constexpr std::array<void (*)(model::Source&), kCommands> kRunners = {
    [](model::Source& source) { check_text(dumped(source, {.shows_ticks = true})); },
    [](model::Source& source) { check_json(dumped(source, {.form = output::Form::json})); },
    [](model::Source& source) { check_json_lines(dumped(source, {.form = output::Form::jsonl})); },
    latency,
    stalls,
    report,
    perfetto,
    graph,
    stacks,
    snapshot,
    [](model::Source& source) { check_text(object_rows(source, output::RowForm::text)); },
    [](model::Source& source) { check_text(object_rows(source, output::RowForm::csv)); },
    [](model::Source& source) { check_json_lines(object_rows(source, output::RowForm::jsonl)); }};

}  // namespace

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(std::string("broken promise: ") + promise);
}

void check_json(std::string_view text) { require(nlohmann::json::accept(text), "JSON is valid"); }

void run_command(unsigned command, File trace, Depth depth) {
  model::Problems problems;
  input::OpenOptions options;
  if ((command & 0x80) != 0) options.kernel_clock.tsc_rate = 2'000'000'000;
  const auto source = input::open_trace(std::move(trace), problems, options);
  if (depth == Depth::command) return kRunners[command % kCommands](*source);
  core::Reader reader(*source);
  for (model::Batch batch; reader.next(batch);) continue;
}

}  // namespace shmtrace::fuzz
