#include "model/cpu_map.hpp"

#include <optional>
#include <string>

#include "base/error.hpp"
#include "base/setting.hpp"
#include "base/strings.hpp"

namespace shmtrace::model {
namespace {

struct CoreRange {
  std::uint32_t first;
  std::uint32_t count;
};

std::optional<CoreRange> parse_core_range(std::string_view text) {
  constexpr std::uint64_t kHighest = UINT16_MAX;
  const auto ends = split(text, '-');
  if (ends.empty() || ends.size() > 2) return std::nullopt;
  const auto first = parse_unsigned(trim(ends.front()));
  const auto last = parse_unsigned(trim(ends.back()));
  if (!first || !last || *first > *last || *last > kHighest) return std::nullopt;
  return CoreRange{static_cast<std::uint32_t>(*first),
                   static_cast<std::uint32_t>(*last - *first + 1)};
}

}  // namespace

std::map<std::uint32_t, std::uint32_t> parse_cpu_map(std::string_view text) {
  std::map<std::uint32_t, std::uint32_t> map;
  for (const std::string_view item : split(text, ',')) {
    const std::size_t sign = item.find_first_of(":@=");
    const auto lcores = parse_core_range(item.substr(0, sign));
    const auto cpus =
        sign != std::string_view::npos ? parse_core_range(item.substr(sign + 1)) : std::nullopt;
    if (!lcores || !cpus || (cpus->count != 1 && cpus->count != lcores->count)) {
      throw UsageError(spelled(Setting::cpu_map) + ": " + in_quotes(item) +
                       " is not LCORE:CPU; write the map like 0:8,1:9 or 0-3:8-11");
    }
    for (std::uint32_t i = 0; i < lcores->count; ++i) {
      if (map.emplace(lcores->first + i, cpus->first + i % cpus->count).second) continue;
      throw UsageError(spelled(Setting::cpu_map) + " names lcore " +
                       std::to_string(lcores->first + i) + " twice; give each lcore one CPU");
    }
  }
  return map;
}

}  // namespace shmtrace::model
