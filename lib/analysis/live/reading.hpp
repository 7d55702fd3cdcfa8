// What running applications did in one interval, as plain data that outlasts their processes.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/distribution.hpp"
#include "model/life.hpp"

namespace shmtrace::analysis {

using NamePair = std::pair<std::string, std::string>;

/// The objects whose outcome became known in the interval, and those in flight at its end.
struct LayerReading {
  std::array<std::uint64_t, model::kOutcomeNames.size()> outcomes = {};
  model::Distribution total{};
  std::map<NamePair, model::Distribution> stages = {};  ///< By their two events.
  bool is_doubtful = false;                             ///< As Layer::is_doubtful.
  std::uint64_t open = 0;
  std::uint64_t oldest_open_ns = 0;  ///< Without those that are parked.
  /// Only in detail: the time within the interval for which they were in flight, added up.
  double busy_ns = 0;

  [[nodiscard]] std::uint64_t incomplete() const noexcept {
    std::uint64_t all = 0;
    for (const std::uint64_t count : outcomes) all += count;
    return all - total.count();
  }
};

/// The processes of one name, added up. No name is escaped.
struct Reading {
  std::vector<std::uint32_t> pids = {};  ///< Of those that still run; 0 if it is not known.
  std::uint64_t events = 0;
  std::uint64_t lost = 0;
  std::uint64_t failures = 0;  ///< Processes that could not be read to their end.
  std::uint64_t stalls = 0;
  std::uint64_t stalled_ns = 0;
  std::uint64_t longest_stall_ns = 0;
  std::map<NamePair, LayerReading> layers = {};  ///< By type, and the parents' type or "".
  /// Only in detail: the latencies by owner and type.
  std::map<NamePair, model::Distribution> owners = {};
  std::map<NamePair, double> gauges = {};  ///< The latest values, by name and owner.
  std::uint64_t left_out = 0;              ///< Values of gauges past the most.
};

/// By the application's name.
using Readings = std::map<std::string, Reading>;

/// Stands for the names beyond a limit.
inline constexpr std::string_view kOtherNames = "(other)";

}  // namespace shmtrace::analysis
