#include "read/core/time_bound.hpp"

#include <fmt/format.h>

#include <ctime>

#include "base/setting.hpp"
#include "base/strings.hpp"

namespace shmtrace::core {
namespace {

constexpr time_t kHalfDay = time_t{12} * 3600;

/// Reads what strptime() does of `format` from the front of `rest`.
bool take(std::string& rest, const char* format, tm& fields) {
  tm parsed = fields;
  const char* end = strptime(rest.c_str(), format, &parsed);
  if (end == nullptr) return false;
  rest = std::string(end);
  fields = parsed;
  return true;
}

/// strptime() lets 30 February pass, which would then be taken for a day in March.
bool is_on_calendar(tm fields) {
  const int day = fields.tm_mday;
  fields.tm_sec = 0;
  timegm(&fields);
  return fields.tm_mday == day;
}

std::optional<std::uint64_t> parse_wall_time(std::string rest, time_t near) {
  tm fields{};
  localtime_r(&near, &fields);
  fields.tm_hour = fields.tm_min = fields.tm_sec = 0;
  const bool has_date = take(rest, "%Y-%m-%dT", fields) || take(rest, "%Y-%m-%d ", fields);
  const bool has_time = take(rest, "%H:%M:%S", fields) || take(rest, "%H:%M", fields);
  if (has_date ? !is_on_calendar(fields) || (!has_time && !rest.empty()) : !has_time) {
    return std::nullopt;
  }
  std::uint64_t fraction_ns = 0;
  if (rest.starts_with('.')) {
    const std::size_t end = std::min(rest.find_first_not_of("0123456789", 1), rest.size());
    fraction_ns = parse_duration("0" + rest.substr(0, std::min<std::size_t>(end, 10)), kNsPerSecond)
                      .value_or(0);
    rest.erase(0, end);
  }
  const bool has_zone = take(rest, " %z", fields);
  if (!rest.empty()) return std::nullopt;

  const auto on_day = [&](int days_later) {
    tm copy = fields;
    copy.tm_mday += days_later;
    copy.tm_isdst = -1;
    return has_zone ? timegm(&copy) - fields.tm_gmtoff : mktime(&copy);
  };
  time_t seconds = on_day(0);
  if (!has_date && seconds < near - kHalfDay) seconds = on_day(1);
  if (!has_date && seconds > near + kHalfDay) seconds = on_day(-1);
  if (seconds < 0) return std::nullopt;
  return rescale(static_cast<std::uint64_t>(seconds), kNsPerSecond, 1) + fraction_ns;
}

/// A time without a date means the one nearest to this. That is inside a trace that ran overnight,
/// and on the last day of a longer one, with an hour to spare after its end.
time_t middle_of_last_day(const model::TraceInfo& info, const model::TimeScale& scale) {
  const auto first =
      static_cast<time_t>(info.wall_ns_of(scale.origin()).value_or(0) / kNsPerSecond);
  time_t last = first;
  for (const abi::ClockPair& pair : info.clock_pairs) {
    last = std::max(last, static_cast<time_t>(pair.wall_ns / kNsPerSecond));
  }
  return std::max((first + last) / 2, last - kHalfDay + 3600);
}

}  // namespace

TimeBound::TimeBound(std::string_view text, Side side)
    : text_(text), side_(side), offset_ns_(parse_duration(text)) {
  // Any day will do to refuse it early, as long as the time is not before 1970.
  if (!offset_ns_) static_cast<void>(wall_ns(4 * kHalfDay));
}

std::string TimeBound::setting() const {
  return spelled(side_ == Side::since ? Setting::since : Setting::until);
}

std::uint64_t TimeBound::wall_ns(time_t near) const {
  if (const auto ns = parse_wall_time(std::string(trim(text_)), near)) return *ns;
  throw UsageError(setting() + ": " + in_quotes(text_) +
                   " is not a time; write an offset with its unit, like 1.5s or 3141us, or a "
                   "time like 14:02:07.25 or 2026-03-01T14:02:07Z");
}

std::uint64_t TimeBound::tsc_in(const model::TraceInfo& info, const model::TimeScale& scale) const {
  if (tsc_) return *tsc_;
  if (offset_ns_) {
    const std::uint64_t ticks = side_ == Side::since || *offset_ns_ == UINT64_MAX
                                    ? scale.ticks(*offset_ns_)
                                    : scale.ticks(*offset_ns_ + 1) - 1;
    return scale.origin() + std::min(ticks, UINT64_MAX - scale.origin());
  }
  if (info.clock_pairs.empty()) {
    throw UsageError(setting() + ": " + info.path +
                     " holds no wall-clock time; give an offset from its first event, like 1.5s");
  }
  return info.tsc_of_wall(wall_ns(middle_of_last_day(info, scale))).value_or(0);
}

std::string format_wall_time(std::uint64_t wall_ns) {
  const auto seconds = static_cast<time_t>(wall_ns / kNsPerSecond);
  tm fields{};
  localtime_r(&seconds, &fields);
  std::array<char, 32> day{};
  std::array<char, 8> zone{};
  const std::string_view day_text(day.data(), strftime(day.data(), day.size(), "%F %T", &fields));
  const std::string_view zone_text(zone.data(), strftime(zone.data(), zone.size(), "%z", &fields));
  return fmt::format("{}.{:06} {}", day_text, wall_ns % kNsPerSecond / 1000, zone_text);
}

}  // namespace shmtrace::core
