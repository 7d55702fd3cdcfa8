#include "formats/ftrace/text/clock_options.hpp"

#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/setting.hpp"
#include "base/strings.hpp"

namespace shmtrace::ftrace {

ClockName clock_named(std::string_view name) noexcept {
  if (name == "x86-tsc") return ClockName::x86_tsc;
  if (name == "mono") return ClockName::mono;
  return name == "counter" || name == "uptime" ? ClockName::counter : ClockName::unnamed;
}

ClockName parse_clock_name(std::string_view text) {
  if (const ClockName name = clock_named(lowercase(text)); name != ClockName::unnamed) return name;
  throw UsageError(spelled(Setting::kernel_clock) + ": " + in_quotes(text) +
                   " is not x86-tsc or mono, the clocks that an application can read too, nor "
                   "counter or uptime; trace again after `echo x86-tsc > "
                   "/sys/kernel/tracing/trace_clock`, or read the text "
                   "alone with " +
                   spelled(Setting::file) + " and without this flag");
}

std::uint64_t parse_tsc_rate(std::string_view text) {
  const char* end = text.data() + text.size();
  double hertz = 0;
  const char* number_end = std::from_chars(text.data(), end, hertz).ptr;
  std::string unit = lowercase(trim({number_end, end}));
  if (unit.ends_with("hz")) unit.resize(unit.size() - 2);
  if (!unit.empty()) {
    const std::size_t power = unit.size() == 1 ? std::string_view("kmg").find(unit[0]) : 3;
    hertz *= power < 3 ? std::pow(1000.0, static_cast<double>(power + 1)) : 0;
  }
  // A rate outside these is a number in another unit, and would make every duration wrong.
  if (hertz >= 1e6 && hertz <= 1e11) return static_cast<std::uint64_t>(std::llround(hertz));
  throw UsageError(spelled(Setting::tsc_rate) + ": " + in_quotes(text) +
                   " is not a rate from 1 MHz to 100 GHz; write it like 2445431968 or 2445.432MHz");
}

}  // namespace shmtrace::ftrace
