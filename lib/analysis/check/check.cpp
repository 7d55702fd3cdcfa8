#include "analysis/check/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "analysis/common/heavy_loss.hpp"
#include "base/error.hpp"

namespace shmtrace::analysis {
namespace {

using model::Distribution;
using model::Outcome;

/// Empty if the run's objects of these layers can be trusted.
std::string doubt_about(const MeasuredRun& run, const std::vector<const Layer*>& layers) {
  std::uint64_t complete = 0;
  std::uint64_t cut = 0;
  for (const Layer* layer : layers) {
    if (layer->is_doubtful) {
      return run.name +
             " may pair begins with the wrong ends; record it again without filters or loss";
    }
    complete += layer->count(Outcome::complete);
    cut += layer->count(Outcome::cut);
  }
  std::uint64_t lost = run.latencies.lost_events;
  for (const LostStretch& each : run.latencies.losses)
    lost -= is_inner(each.loss) ? 0 : each.loss.count;
  if (!is_heavy_loss(complete, cut, run.latencies.events, lost)) return "";
  return fmt::format(
      "{} lost {} events, and gaps cut {} of its {} objects; record with larger rings or fewer "
      "tracepoints",
      run.name, lost, cut, complete + cut);
}

std::string too_few(const MeasuredRun& run, std::uint64_t count, std::uint64_t needed) {
  return fmt::format("{} has {} of the {} complete objects that it takes; {}", run.name, count,
                     needed, count == 0 ? "record with their tracepoints on" : "record for longer");
}

std::vector<const Layer*> all_layers(const MeasuredRun& run) {
  std::vector<const Layer*> layers;
  for (const Layer& layer : run.latencies.layers) layers.push_back(&layer);
  return layers;
}

/// A layer and a stage, which is empty for the whole latency. By titles, since SPDK renumbers its
/// types between releases.
using Subject = std::pair<std::string, std::string>;

std::map<Subject, Distribution> durations_of(const MeasuredRun& run) {
  std::map<Subject, Distribution> all;
  for (const Layer& layer : run.latencies.layers) {
    const std::string title = layer.type.pool + (layer.type.pool.empty() ? "" : " ") +
                              layer.type.title +
                              (layer.parent ? " under " + layer.parent->title : "");
    all[{title, ""}].add(layer.total);
    for (const Stage& stage : layer.stages) {
      all[{title, stage.from + "->" + stage.to}].add(stage.durations);
    }
  }
  return all;
}

struct Gauged {
  std::string_view name;
  unsigned per_mille;
  unsigned worst_per_mille;  ///< The percentile of the baselines that it is held to.
  std::uint64_t least_count;
  double allowance;  ///< How many times the spread and the tolerance it may move.
};
/// A machine's other work delays a share of the objects that differs severalfold from run to run,
/// and p99 leaps when that share crosses 1%.
constexpr std::array<Gauged, 2> kGauged = {{{"p50", 500, 500, 20, 1}, {"p99", 990, 998, 1000, 3}}};

/// `deviations` standard deviations of rank above the percentile.
std::uint64_t percentile_of(const Distribution& values, unsigned per_mille, double deviations = 0) {
  const double q = per_mille / 1000.0;
  const double margin = deviations * std::sqrt(static_cast<double>(values.count()) * q * (1 - q));
  return values.at_rank(model::nearest_rank(values.count(), per_mille) +
                        static_cast<std::uint64_t>(margin));
}

/// The worst baseline, widened by the baselines' spread and by the tolerance.
Check limit_from(const std::vector<const Distribution*>& baselines, const Gauged& gauged,
                 double tolerance) {
  constexpr double kLeastChangeNs = 1000;
  Check check;
  double worst = 0;
  for (const Distribution* values : baselines) {
    check.baselines_ns.push_back(percentile_of(*values, gauged.per_mille));
    worst = std::max(worst, static_cast<double>(percentile_of(*values, gauged.worst_per_mille, 3)));
  }
  const auto [least, most] = std::ranges::minmax(check.baselines_ns);
  const double room =
      gauged.allowance *
      std::max(static_cast<double>(most - least) + worst * tolerance, kLeastChangeNs);
  check.limit_ns = static_cast<std::uint64_t>(std::min(worst + room, 1e19));
  return check;
}

}  // namespace

bool passes(const std::vector<Check>& checks) noexcept {
  return !checks.empty() && std::ranges::all_of(checks, &Check::is_ok);
}

BoundLimit::BoundLimit(Limit limit, const model::Schema& schema) : limit_(std::move(limit)) {
  const std::string what = "the limit " + in_quotes(limit_.text) + ": ";
  std::vector<std::string> known;
  for (std::size_t index = 0; index < schema.types().size(); ++index) {
    const auto type = static_cast<std::uint16_t>(index);
    known.push_back(schema.title_of(type));
    if (schema.is_called(type, limit_.type)) types_.push_back(type_name(schema, type));
  }
  if (types_.empty()) {
    throw UsageError(what + "the trace has no type " + in_quotes(limit_.type) +
                     suggestion(limit_.type, known));
  }
  known.clear();
  for (const model::Tracepoint& tracepoint : schema.tracepoints()) {
    if (tracepoint.type != model::kNoType && schema.is_called(tracepoint.type, limit_.type)) {
      known.push_back(tracepoint.name);
    }
  }
  for (std::string* name : {&limit_.from, &limit_.to}) {
    if (name->empty() || std::ranges::count(known, *name) != 0) continue;
    const auto found = std::ranges::find(known, lowercase(*name), lowercase);
    if (found == known.end()) {
      throw UsageError(what + limit_.type + " has no tracepoint " + in_quotes(*name) +
                       suggestion(*name, known));
    }
    *name = *found;
  }
}

Check BoundLimit::check(const MeasuredRun& run) const {
  std::vector<const Layer*> layers = all_layers(run);
  std::erase_if(layers,
                [&](const Layer* layer) { return std::ranges::count(types_, layer->type) == 0; });
  Distribution values;
  for (const Layer* layer : layers) {
    if (limit_.from.empty()) values.add(layer->total);
    for (const Stage& stage : layer->stages) {
      if (stage.from == limit_.from && stage.to == limit_.to) values.add(stage.durations);
    }
  }
  const std::string stage = limit_.from.empty() ? "" : ":" + limit_.from + "->" + limit_.to;
  Check check{.what = fmt::format("{}{}:{}", limit_.type, stage, limit_.statistic.name),
              .limit_ns = limit_.ns,
              .doubt = doubt_about(run, layers)};
  if (check.doubt.empty() && values.count() < limit_.statistic.least_count) {
    check.doubt = too_few(run, values.count(), limit_.statistic.least_count);
  }
  if (check.doubt.empty()) check.value_ns = values.statistics().*limit_.statistic.value;
  return check;
}

std::vector<Check> check_against(const std::vector<MeasuredRun>& baselines, const MeasuredRun& run,
                                 double tolerance) {
  const auto cannot_tell = [](std::string doubt) {
    return std::vector{Check{.what = "baselines", .doubt = std::move(doubt)}};
  };
  std::vector<std::map<Subject, Distribution>> before;
  for (const MeasuredRun& each : baselines) {
    if (std::string doubt = doubt_about(each, all_layers(each)); !doubt.empty()) {
      return cannot_tell(doubt);
    }
    before.push_back(durations_of(each));
  }
  if (std::string doubt = doubt_about(run, all_layers(run)); !doubt.empty())
    return cannot_tell(doubt);
  std::map<Subject, Distribution> after = durations_of(run);
  std::vector<Check> checks;
  for (const auto& entry : before.at(0)) {
    const Subject& subject = entry.first;
    std::vector<const Distribution*> values;
    std::uint64_t fewest = UINT64_MAX;
    for (std::map<Subject, Distribution>& each : before) {
      fewest = std::min(fewest, values.emplace_back(&each[subject])->count());
    }
    const Distribution& now = after[subject];
    for (const Gauged& gauged : kGauged) {
      // A stage may go when the code changes, and a rare layer by chance. A busy layer may not.
      const bool is_missed = now.count() < gauged.least_count;
      const bool is_needed = subject.second.empty() && fewest >= 5 * gauged.least_count;
      if (fewest < gauged.least_count || (is_missed && !is_needed)) continue;
      Check& check = checks.emplace_back(limit_from(values, gauged, tolerance));
      check.what = fmt::format("{}{}{}:{}", subject.first, subject.second.empty() ? "" : ":",
                               subject.second, gauged.name);
      if (is_missed) {
        check.doubt = too_few(run, now.count(), gauged.least_count);
      } else {
        check.value_ns = percentile_of(now, gauged.per_mille);
      }
    }
  }
  if (!checks.empty()) return checks;
  return cannot_tell(
      "no layer has 20 complete objects in all of the traces; record the same groups in "
      "each, for longer");
}

}  // namespace shmtrace::analysis
