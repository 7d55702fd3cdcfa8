#include "analysis/check/limit.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"

namespace shmtrace::analysis {
namespace {

constexpr std::array<Statistic, 8> kStatistics = {{{"p50", &model::Statistics::p50_ns, 20},
                                                   {"median", &model::Statistics::p50_ns, 20},
                                                   {"p90", &model::Statistics::p90_ns, 20},
                                                   {"p99", &model::Statistics::p99_ns, 100},
                                                   {"p99.9", &model::Statistics::p999_ns, 1000},
                                                   {"p999", &model::Statistics::p999_ns, 1000},
                                                   {"mean", &model::Statistics::mean_ns, 20},
                                                   {"max", &model::Statistics::max_ns, 20}}};

}  // namespace

Limit Limit::parse(std::string_view text) {
  const std::string what = "the limit " + in_quotes(text);
  const std::size_t sign = text.find_last_of("=<");
  const std::size_t colon = text.substr(0, sign).rfind(':');
  Limit limit{std::string(text)};
  std::string_view subject = text.substr(0, colon);
  if (const std::size_t arrow = subject.rfind("->"); arrow != std::string_view::npos) {
    const std::size_t start = subject.substr(0, arrow).rfind(':') + 1;
    limit.from = trim(subject.substr(start, arrow - start));
    limit.to = trim(subject.substr(arrow + 2));
    const bool is_whole = start != 0 && !limit.from.empty() && !limit.to.empty();
    subject = subject.substr(0, is_whole ? start - 1 : 0);
  }
  limit.type = trim(subject);
  if (sign == std::string_view::npos || colon == std::string_view::npos || limit.type.empty()) {
    throw UsageError(what + " is not like request:p99=2ms, or request:REQ_NEW->REQ_DONE:p50=80us");
  }
  std::string_view name = text.substr(colon + 1, sign - colon - 1);
  if (name.ends_with('<')) name.remove_suffix(1);
  const std::string lower = lowercase(trim(name));
  const auto* found = std::ranges::find(kStatistics, lower, &Statistic::name);
  if (found == kStatistics.end()) {
    throw UsageError(what + ": " + in_quotes(name) + " is not p50, p90, p99, p99.9, mean or max");
  }
  limit.statistic = *found;
  limit.ns = require_duration(what, trim(text.substr(sign + 1)));
  return limit;
}

double parse_tolerance(std::string_view text) {
  const std::string_view given = trim(text);
  const std::string_view digits = trim(given.substr(0, given.size() - 1));
  double percent = -1;
  const char* end = digits.data() + digits.size();
  const bool is_number = std::from_chars(digits.data(), end, percent).ptr == end;
  if (given == "0") return 0;
  if (given.ends_with('%') && is_number && percent >= 0 && percent <= 100'000) return percent / 100;
  throw UsageError("the tolerance " + in_quotes(text) + " is not a percentage such as 20%");
}

}  // namespace shmtrace::analysis
