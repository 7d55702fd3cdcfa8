// Readings, added up as Prometheus metrics.
#pragma once

#include <memory>
#include <string>

#include "analysis/live/reading.hpp"

namespace prometheus {
class Collectable;
}

namespace shmtrace::output {

/// Counters outlast the processes. Each metric has a bounded number of series, and what is beyond
/// them goes to one whose labels are all analysis::kOtherNames. One thread adds, and any may read.
class Metrics {
 public:
  Metrics();

  /// An application that is missing has no process, and so nothing in flight.
  void add(const analysis::Readings& readings);

  /// In Prometheus's text format.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::shared_ptr<prometheus::Collectable> collectable() const;

 private:
  struct Families;
  std::shared_ptr<Families> families_;
};

}  // namespace shmtrace::output
