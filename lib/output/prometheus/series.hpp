// The series of one metric, bounded in number.
#pragma once

#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/gauge.h>

#include <map>
#include <string>
#include <vector>

#include "analysis/live/reading.hpp"
#include "output/common/buffer.hpp"

namespace shmtrace::output {

/// In the order of a metric's label names.
using LabelValues = std::vector<std::string>;

template <class Metric>
class BoundedSeries {
 public:
  BoundedSeries(prometheus::Family<Metric>& family, std::vector<std::string> names,
                std::size_t most)
      : family_(family), names_(std::move(names)), most_(most) {}

  /// `settings` are for a new series.
  template <class... Settings>
  Metric& of(LabelValues values, const Settings&... settings) {
    // A label must be UTF-8, or Prometheus refuses the whole page.
    for (std::string& value : values) value = escaped(value);
    if (const auto known = series_.find(values); known != series_.end()) return *known->second;
    if (series_.size() >= most_) {
      ++overflows_;
      values.assign(names_.size(), std::string(analysis::kOtherNames));
    }
    std::map<std::string, std::string> labels;
    for (std::size_t i = 0; i < names_.size(); ++i) labels[names_[i]] = values[i];
    return *(series_[values] = &family_.Add(labels, settings...));
  }

  /// Removes each series for which `is_over(metric)` holds.
  template <class IsOver>
  void remove_if(IsOver is_over) {
    std::erase_if(series_, [&](const auto& each) {
      if (!is_over(*each.second)) return false;
      family_.Remove(each.second);
      return true;
    });
  }

  /// How often a series was refused since the last call.
  [[nodiscard]] std::size_t take_overflows() noexcept { return std::exchange(overflows_, 0); }

 private:
  prometheus::Family<Metric>& family_;
  std::vector<std::string> names_;
  std::size_t most_;
  std::map<LabelValues, Metric*> series_;
  std::size_t overflows_ = 0;
};

/// A metric whose series are all set anew in each round.
class Levels : public BoundedSeries<prometheus::Gauge> {
 public:
  using BoundedSeries::BoundedSeries;

  [[nodiscard]] double& at(LabelValues values) { return round_[&of(std::move(values))]; }

  /// A series that the round lacks is removed, or else 0.
  void end_round(bool removes) {
    remove_if([&](prometheus::Gauge& gauge) {
      const auto level = round_.find(&gauge);
      gauge.Set(level != round_.end() ? level->second : removes ? gauge.Value() : 0);
      return removes && level == round_.end();
    });
    round_.clear();
  }

 private:
  std::map<prometheus::Gauge*, double> round_;
};

}  // namespace shmtrace::output
