// Why the slowest requests were slow: where their excess time lies, and what marks them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/causes/causes.hpp"
#include "analysis/common/field_value.hpp"
#include "analysis/common/layer_name.hpp"
#include "model/time_scale.hpp"
#include "read/core/query.hpp"
#include "read/core/trace_set.hpp"

namespace shmtrace::analysis {

/// A stage of a layer, without the time that the path spends in other objects.
struct Place : LayerName {
  std::string from = {};
  std::string to = {};
};

enum class FieldKind : std::uint8_t { times, tsc, lcore, owner, size, argument };

/// It has `equals`, or one or both of `min` and `max`, which are inclusive.
struct Condition {
  FieldKind kind = FieldKind::argument;
  std::string field = {};
  std::optional<LayerName> layer = {};
  std::string event = {};     ///< Of `times`.
  std::uint32_t process = 0;  ///< Of `lcore`.
  std::string word = {};      ///< For people, beside `equals`: a thread's name, or an opcode's.
  FieldValue equals = {};
  FieldValue min = {};
  FieldValue max = {};
};

/// The part of the tail, and of the other requests, that something holds for.
struct Prevalence {
  double tail = 0;
  double rest = 0;
};

struct Episodes {
  static constexpr std::size_t kMostListed = 32;
  struct Span {
    std::uint64_t start_tsc;
    std::uint64_t end_tsc;
  };
  std::vector<Span> longest = {};  ///< In time order.
  std::uint64_t count = 0;
  std::optional<std::uint64_t> every_ns = {};
};

/// What findings and remarks have alike.
struct Excess {
  std::optional<TypeName> root = {};  ///< Only a remark on the whole trace has none.
  std::optional<Place> place = {};
  double share = 0;  ///< Of the excess of the root's tail.
  std::uint64_t excess_ns = 0;
  Episodes episodes = {};
  struct Example : ObjectName {
    std::uint64_t latency_ns;
    model::ObjectId object;
    std::uint64_t begin_tsc;
    std::uint64_t ticks;
  };
  std::optional<Example> example = {};
};

struct Finding : Excess {
  enum class Kind : std::uint8_t { blocking, stall, silence, burst, repeat, thread, period, field };
  static constexpr std::array<std::string_view, 8> kNames = {
      "blocking", "stall", "silence", "burst", "repeat", "thread", "period", "field"};

  Kind kind = Kind::field;
  std::vector<Condition> where = {};
  Prevalence prevalence = {};
  std::uint64_t marked_ns = 0;  ///< The mean time in the place.
  std::uint64_t unmarked_ns = 0;
  std::vector<std::pair<Condition, Prevalence>> also = {};

  std::optional<Place> leader_place = {};  ///< Of blocking: where the leaders spent their time.
  Explanation kernel = {};                 ///< Of a stall or silence.
  std::uint64_t usual_arrivals = 0;        ///< Of a burst: within one threshold.
  std::uint64_t least_arrivals = 0;
};

/// No cause, but something that the reader should know.
struct Remark : Excess {
  enum class Kind : std::uint8_t { queue, unexplained, spread, few, loss, left_out };
  static constexpr std::array<std::string_view, 6> kNames = {"queue", "unexplained", "spread",
                                                             "few",   "loss",        "left_out"};

  Kind kind = Kind::unexplained;
  std::uint64_t complete = 0;  ///< Of few and loss, like the next two.
  std::uint64_t cut = 0;
  std::uint64_t lost_events = 0;
  bool is_aside = false;  ///< Of few: another type has enough.
  double visitors = 1;    ///< The part of all requests that spend any time in the place.
  std::string what = {};  ///< That was left out.
};

struct Tail {
  TypeName type = {};
  std::uint64_t count = 0;
  std::uint64_t tail_count = 0;
  std::uint64_t p50_ns = 0;
  std::uint64_t threshold_ns = 0;
  std::uint64_t excess_ns = 0;
};

struct Diagnosis {
  static constexpr std::uint64_t kLeastRequests = 200;

  model::TimeScale scale{1};
  std::vector<Tail> tails = {};
  std::vector<Finding> findings = {};  ///< The largest excess first.
  std::vector<Remark> remarks = {};
};

struct WhyRequest {
  /// Objects of these types are the requests. Without any, those that have no parent are.
  std::vector<std::string> types = {};
  double percentile = 99;                      ///< Where the tail starts,
  std::optional<std::uint64_t> above_ns = {};  ///< unless this says.
};

/// Reads the traces twice. Throws UsageError for a wrong selection or type.
[[nodiscard]] Diagnosis diagnose(const core::TraceSet& traces, const core::Query& query = {},
                                 const WhyRequest& request = {});

}  // namespace shmtrace::analysis
