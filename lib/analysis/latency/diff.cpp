#include "analysis/latency/diff.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

namespace shmtrace::analysis {
namespace {

struct JudgedPercentile {
  std::string_view name;
  unsigned per_mille;
  double reach;  ///< The part of the objects that a shift of it stands for.
};
constexpr std::array<JudgedPercentile, 3> kJudged = {
    {{"p50", 500, 1}, {"p99", 990, 0.01}, {"p999", 999, 0.001}}};

/// The values three standard deviations of rank either side, if there are such ranks.
std::optional<std::pair<std::uint64_t, std::uint64_t>> rank_interval(
    const model::Distribution& values, unsigned per_mille) {
  const auto n = static_cast<double>(values.count());
  const double q = per_mille / 1000.0;
  const double margin = 3 * std::sqrt(n * q * (1 - q));
  const double low = std::floor(n * q - margin);
  const double high = std::ceil(n * q + margin);
  if (low < 1 || high > n) return std::nullopt;
  return std::pair(values.at_rank(static_cast<std::uint64_t>(low)),
                   values.at_rank(static_cast<std::uint64_t>(high)));
}

/// About how many nanoseconds the change adds to an average passage through the stage.
double weight_of(const StageChange& change) {
  double weight = 0;
  for (const Shift& shift : change.shifts) {
    const double each =
        (static_cast<double>(shift.after_ns) - static_cast<double>(shift.before_ns)) *
        std::ranges::find(kJudged, shift.percentile, &JudgedPercentile::name)->reach;
    if (std::abs(each) > std::abs(weight)) weight = each;
  }
  return weight;
}

using StageKey = std::tuple<char, char, std::string_view, std::string_view>;

/// By letters, since SPDK renumbers its types between releases.
StageKey key_of(const StageOfLayer& each) {
  return {each.layer->type.prefix, each.layer->parent ? each.layer->parent->prefix : '\0',
          each.stage->from, each.stage->to};
}

bool may_pair(const TypeName& a, const TypeName& b, bool needs_names) {
  if (needs_names) return a.pool == b.pool && a.name == b.name && a.title == b.title;
  return a.pool == b.pool || a.pool.empty() || b.pool.empty();
}

std::vector<StageOfLayer> stages_of(const Latencies& latencies) {
  std::vector<StageOfLayer> stages;
  for (const Layer& layer : latencies.layers) {
    for (const Stage& stage : layer.stages) stages.push_back({&layer, &stage});
  }
  return stages;
}

/// Returns the pairs, and leaves the others in `comparison`.
std::vector<StageChange> match_stages(const Latencies& before, const Latencies& after,
                                      Comparison& comparison) {
  std::multimap<StageKey, StageOfLayer> unmatched;
  for (const StageOfLayer& each : stages_of(before)) unmatched.emplace(key_of(each), each);
  std::vector<StageChange> pairs;
  comparison.added = stages_of(after);
  // Types may share a letter, so those that also have the same name are paired first.
  for (const bool needs_names : {true, false}) {
    std::erase_if(comparison.added, [&](const StageOfLayer& each) {
      for (auto [old, end] = unmatched.equal_range(key_of(each)); old != end; ++old) {
        const Layer& layer = *old->second.layer;
        if (!may_pair(layer.type, each.layer->type, needs_names)) continue;
        if (layer.parent && each.layer->parent &&
            !may_pair(*layer.parent, *each.layer->parent, needs_names))
          continue;
        pairs.push_back({old->second, each, {}});
        unmatched.erase(old);
        return true;
      }
      return false;
    });
  }
  for (const auto& [key, each] : unmatched) comparison.removed.push_back(each);
  return pairs;
}

void mark_inherited(std::vector<StageChange>& changes, const Latencies& after) {
  std::map<Layer::Origin, double> inner_weights;
  for (const StageChange& change : changes) {
    for (const Layer::Origin& origin : change.after.layer->origins) {
      if (&after.layers[origin.first] == change.after.layer) continue;
      inner_weights[origin] += weight_of(change);
    }
  }
  for (StageChange& change : changes) {
    const auto layer = static_cast<std::size_t>(change.after.layer - after.layers.data());
    const auto inner = inner_weights.find({layer, change.after.stage->from});
    change.is_inherited = inner != inner_weights.end() && inner->second / weight_of(change) > 0.5;
  }
}

}  // namespace

std::vector<Shift> find_shifts(const model::Distribution& before,
                               const model::Distribution& after) {
  constexpr std::uint64_t kLeastNs = 1000;
  std::vector<Shift> shifts;
  for (const JudgedPercentile& percentile : kJudged) {
    const auto old_range = rank_interval(before, percentile.per_mille);
    const auto new_range = rank_interval(after, percentile.per_mille);
    if (!old_range || !new_range) continue;
    if (old_range->second >= new_range->first && new_range->second >= old_range->first) continue;
    const std::uint64_t from =
        before.at_rank(model::nearest_rank(before.count(), percentile.per_mille));
    const std::uint64_t to =
        after.at_rank(model::nearest_rank(after.count(), percentile.per_mille));
    const std::uint64_t move = std::max(from, to) - std::min(from, to);
    if (move >= kLeastNs && __uint128_t{move} * 5 >= from) {
      shifts.push_back({percentile.name, from, to});
    }
  }
  return shifts;
}

Comparison compare(const Latencies& before, const Latencies& after) {
  Comparison comparison;
  std::set<std::pair<const Layer*, const Layer*>> layers;
  for (StageChange& pair : match_stages(before, after, comparison)) {
    const model::Distribution& old_values = pair.before.stage->durations;
    const model::Distribution& new_values = pair.after.stage->durations;
    const bool is_judged = rank_interval(old_values, 500) && rank_interval(new_values, 500);
    ++(is_judged ? comparison.compared : comparison.too_rare);
    layers.emplace(pair.after.layer, pair.before.layer);
    pair.shifts = find_shifts(old_values, new_values);
    if (!pair.shifts.empty()) comparison.changed.push_back(std::move(pair));
  }
  // A tracepoint added in a layer's only stage leaves it no stage in common.
  for (const StageOfLayer& added : comparison.added) {
    for (const Layer& layer : before.layers) {
      if (layer.type == added.layer->type && layer.parent == added.layer->parent) {
        layers.emplace(added.layer, &layer);
      }
    }
  }
  for (const auto& [new_layer, old_layer] : layers) {
    std::vector<Shift> shifts = find_shifts(old_layer->total, new_layer->total);
    if (!shifts.empty()) comparison.totals.push_back({old_layer, new_layer, std::move(shifts)});
  }
  mark_inherited(comparison.changed, after);
  std::ranges::stable_sort(comparison.changed, {}, [](const StageChange& change) {
    return std::pair(change.is_inherited, -std::abs(weight_of(change)));
  });
  return comparison;
}

}  // namespace shmtrace::analysis
