// Every command that speaks of objects says the same of each.
#include <gmock/gmock.h>
#include <protozero/pbf_reader.hpp>

#include "analysis/latency/analysis.hpp"
#include "analysis/stalls/stalls.hpp"
#include "capture/watch/detector.hpp"
#include "output/dump/objects.hpp"
#include "output/json/latency.hpp"
#include "output/perfetto/perfetto.hpp"
#include "support/json.hpp"
#include "support/model_application.hpp"
#include "support/property.hpp"
#include "support/selection.hpp"

namespace shmtrace::test {
namespace {

/// An object's outcome, and its duration if it is complete.
using Verdict = std::pair<std::string, std::uint64_t>;
using Verdicts = std::map<std::string, Verdict>;

std::vector<Json> rows_of(model::Source& trace) {
  Result printed;
  output::write_objects(trace, {}, {}, output::RowForm::jsonl,
                        [&](std::string_view text) { printed.out += text; });
  return parse_lines(printed);
}

Verdicts verdicts_of(const std::vector<Json>& rows) {
  Verdicts verdicts;
  for (const Json& row : rows) {
    if (row["id"].is_null()) continue;
    verdicts[row["id"]] = {
        row["outcome"], row["duration_ns"].is_null() ? 0 : row["duration_ns"].get<std::uint64_t>()};
  }
  return verdicts;
}

/// An object's slice has its id and its handle as its first two texts.
Verdicts exported_verdicts(model::Source& trace) {
  enum : std::uint32_t {
    kPacket = 1,
    kTime = 8,
    kEvent = 11,
    kDetail = 4,
    kText = 6,
    kType = 9,
    kTrack = 11
  };
  std::string bytes;
  output::write_perfetto(trace, {}, 1, [&](std::string_view piece) { bytes += piece; });
  Verdicts verdicts;
  std::map<std::uint64_t, std::vector<std::pair<std::string, std::uint64_t>>> open;
  for (protozero::pbf_reader packets(bytes); packets.next(kPacket);) {
    const protozero::data_view packet = packets.get_view();
    std::uint64_t time = 0;
    std::uint64_t track = 0;
    int type = 0;
    std::vector<std::string> texts;
    if (protozero::pbf_reader in(packet); in.next(kTime)) time = in.get_uint64();
    protozero::pbf_reader in(packet);
    if (!in.next(kEvent)) continue;
    const protozero::data_view event = in.get_view();
    if (protozero::pbf_reader field(event); field.next(kType)) type = field.get_enum();
    if (protozero::pbf_reader field(event); field.next(kTrack)) track = field.get_uint64();
    for (protozero::pbf_reader field(event); field.next(kDetail);) {
      if (protozero::pbf_reader detail = field.get_message(); detail.next(kText))
        texts.push_back(detail.get_string());
    }
    if (type == 1) {
      const bool is_object = texts.size() >= 2 && texts[1].find('@') == 1;
      const bool has_outcome =
          is_object && texts.size() > 2 && std::ranges::count(model::kOutcomeNames, texts[2]) != 0;
      if (is_object) verdicts[texts[0]] = {has_outcome ? texts[2] : "complete", 0};
      open[track].emplace_back(is_object && !has_outcome ? texts[0] : "", time);
    } else if (type == 2) {
      const auto [id, begin] = open[track].back();
      if (!id.empty()) verdicts[id].second = time - begin;
      open[track].pop_back();
    }
  }
  return verdicts;
}

/// The last that `watch` said of each object that it raised.
Verdicts watched_verdicts(model::Source& trace, std::uint64_t threshold_ns) {
  constexpr std::array kOutcomes = {"open", "complete", "cut", "reused", "mistaken", "abandoned"};
  Verdicts verdicts;
  core::Reader reader(trace);
  capture::Thresholds thresholds;
  thresholds.add(std::to_string(threshold_ns) + "ns");
  const auto hear = [&](const capture::Incident& incident) {
    if (!incident.id) return;
    const bool has_ended = incident.state == capture::Incident::State::ended;
    verdicts[reader.schema().name_of(incident.id)] = {
        kOutcomes.at(static_cast<std::size_t>(incident.state)),
        has_ended ? incident.last - incident.begin : 0};
  };
  capture::EventMatcher matcher(reader, {});
  capture::Detector detector(reader, thresholds, matcher, hear, hear);
  for (model::Batch batch; reader.next(batch);) detector.add(batch, UINT64_MAX);
  return verdicts;
}

void expect_latency_agrees(model::Source& trace, const std::vector<Json>& rows) {
  using Totals = std::map<std::string, std::pair<std::uint64_t, double>>;
  Totals listed;
  for (const Json& row : rows) {
    const std::string layer =
        row["prefix"].get<std::string>() + (row["parent"].is_null() ? "" : " under r");
    auto& [count, ns] = listed[layer + " " + row["outcome"].get<std::string>()];
    ++count;
    if (row["duration_ns"].is_null()) continue;
    ns += row["duration_ns"].get<double>();
    std::uint64_t in_stages = 0;
    for (const Json& stage : row["stages"]) in_stages += stage.get<std::uint64_t>();
    RC_ASSERT(in_stages == row["duration_ns"].get<std::uint64_t>());
  }
  Totals measured;
  for (const analysis::Layer& layer : analysis::measure_latency(trace).layers) {
    for (std::size_t i = 0; i < layer.outcomes.size(); ++i) {
      if (layer.outcomes[i] == 0) continue;
      measured[layer.type.prefix + std::string(layer.parent ? " under r " : " ") +
               std::string(model::kOutcomeNames[i])] = {layer.outcomes[i],
                                                        i == 0 ? layer.total.sum_ns() : 0};
    }
  }
  RC_ASSERT(measured == listed);
}

void expect_stalls_agree(model::Source& trace, const std::vector<Json>& rows,
                         bool stays_on_threads) {
  for (const analysis::Stall& stall : analysis::find_stalls(trace).stalls) {
    std::set<std::string> delayed;
    for (const analysis::ObjectName& name : stall.delayed) delayed.insert(name.id);
    for (const Json& row : rows) {
      if (row["id"].is_null() || row["outcome"] == "open") continue;
      const std::uint64_t begin = row["begin_tsc"];
      const bool lasts = row["outcome"] == "complete" && begin < stall.end_tsc &&
                         begin + row["duration_ns"].get<std::uint64_t>() >= stall.end_tsc;
      if (delayed.contains(row["id"])) RC_ASSERT(lasts);
      if (lasts && stays_on_threads && begin <= stall.start_tsc &&
          row["lcore"] == stall.thread.lcore) {
        RC_ASSERT(delayed.contains(row["id"]));
      }
    }
  }
}

Habits any_habits() {
  return {.seed = *rc::gen::arbitrary<std::uint64_t>(),
          .threads = *rc::gen::element(1U, 2U, 3U),
          .turns = 300,
          .hand_overs = *rc::gen::element(0U, 200U),
          .losses = *rc::gen::element(0U, 10U),
          .switches = *rc::gen::element(0U, 5U),
          .leaks = *rc::gen::element(0U, 30U)};
}

TEST(Agreement, ObjectsLatencyStallsExportAndWatchSayTheSameOfEachObject) {
  constexpr std::uint64_t kThresholdNs = 700;
  std::set<std::string> outcomes;
  expect_property([&] {
    const Habits habits = any_habits();
    ModelApplication trace(habits);
    const std::vector<Json> rows = rows_of(trace);
    for (const Json& row : rows) outcomes.insert(row["outcome"].get<std::string>());
    const Verdicts verdicts = verdicts_of(rows);
    expect_latency_agrees(trace, rows);
    expect_stalls_agree(trace, rows, habits.hand_overs == 0);
    RC_ASSERT(exported_verdicts(trace) == verdicts);
    const Verdicts watched = watched_verdicts(trace, kThresholdNs);
    for (const auto& [id, verdict] : verdicts) {
      if (verdict.first == "complete")
        RC_ASSERT(watched.contains(id) == (verdict.second > kThresholdNs));
      if (watched.contains(id)) RC_ASSERT(watched.at(id) == verdict);
    }
  });
  EXPECT_THAT(outcomes,
              testing::UnorderedElementsAre("complete", "open", "reused", "cut", "no_begin"));
}

TEST(Agreement, PartsOfAnAnalysisMergeIntoTheWhole) {
  ModelApplication trace({.turns = 3000, .hand_overs = 100, .losses = 2});
  core::Reader reader(trace, {}, analysis::LatencyAnalysis::parts_for({}));
  analysis::LatencyAnalysis merged(reader, {});
  for (model::Batch batch; reader.next(batch);) {
    const auto part = merged.fresh();
    part->consume(reader, batch);
    merged.merge(std::move(*part));
  }
  const auto figures = [](const analysis::Latencies& latencies) {
    std::vector<std::uint64_t> all = {latencies.lost_events, latencies.first_tsc,
                                      latencies.last_tsc};
    for (const analysis::Layer& layer : latencies.layers) {
      all.insert(all.end(), layer.outcomes.begin(), layer.outcomes.end());
      for (const analysis::Stage& stage : layer.stages)
        all.push_back(stage.durations.statistics().p90_ns);
    }
    return all;
  };
  EXPECT_EQ(figures(merged.snapshot(reader)), figures(analysis::measure_latency(trace)));
}

TEST(TraceSet, KeepsTheObjectsOfTwoProcessesApartAtOneAddress) {
  IoTrace first;
  IoTrace second;
  first.request(0, 10, 50);
  second.request(0, 20, 30);
  const analysis::Latencies both = analysis::measure_latency(core::TraceSet({&first, &second}));
  ASSERT_EQ(both.layers.size(), 2U);
  EXPECT_EQ(both.layers[0].total.statistics().max_ns, 40U);
  EXPECT_EQ(both.layers[1].total.statistics().max_ns, 10U);
}

TEST(Agreement, ProcessesThatAreReadApartGiveWhatTheirMergeGives) {
  std::deque<ModelApplication> applications;
  std::vector<model::Source*> sources;
  for (std::uint64_t seed = 1; seed <= 70; ++seed) {
    const Habits habits{
        .seed = seed, .turns = 150, .losses = seed % 16 == 0 ? 5U : 0U, .leaks = 20};
    sources.push_back(&applications.emplace_back(habits));
    sources.back()->info().process.name = seed % 3 == 0 ? "front" : "back";
  }
  const auto measure = [&](const core::Query& query) {
    return output::latency_json(
        analysis::measure_latency(core::TraceSet(sources), query, {.slowest = 3, .open = 20}), {});
  };
  const std::string merged = measure(Selection{.lcores = "0-1"});
  EXPECT_EQ(Json::parse(merged)["layers"].size(), 6U);
  for (const std::size_t threads : {1, 3})
    EXPECT_EQ(measure({.effort = {.threads = threads}}), merged);
}

}  // namespace
}  // namespace shmtrace::test
