#include "base/units.hpp"

#include <array>
#include <charconv>
#include <span>

#include "base/error.hpp"
#include "base/strings.hpp"

namespace shmtrace {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t factor;
};

struct Quantity {
  std::string_view number;
  std::string unit;
};

Quantity split_unit(std::string_view text) {
  text = trim(text);
  const std::size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
  return {text.substr(0, end), lowercase(trim(text.substr(end)))};
}

/// In integers, so that "0.1s" is exact.
std::optional<std::uint64_t> scale(std::string_view number, std::uint64_t factor) {
  std::string digits(number);
  std::uint64_t divisor = 1;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    if (digits.size() - point > 18) return std::nullopt;
    for (std::size_t i = point; i < digits.size(); ++i) divisor *= 10;
  }
  const auto mantissa = parse_unsigned(digits);
  if (!mantissa) return std::nullopt;
  const __uint128_t value = __uint128_t{*mantissa} * factor / divisor;
  if (value > UINT64_MAX) return std::nullopt;
  return static_cast<std::uint64_t>(value);
}

std::string format_with(std::uint64_t value, std::span<const Unit> units) {
  const Unit* unit = units.data();
  for (const Unit& candidate : units) {
    if (value >= candidate.factor) unit = &candidate;
  }
  const double scaled = static_cast<double>(value) / static_cast<double>(unit->factor);
  int decimals = scaled < 10 ? 2 : 1;
  if (scaled >= 100 || value % unit->factor == 0) decimals = 0;
  std::array<char, 32> digits{};
  char* end =
      std::to_chars(digits.begin(), digits.end(), scaled, std::chars_format::fixed, decimals).ptr;
  return std::string(digits.data(), end) + " " + std::string(unit->name);
}

}  // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
  if (text.starts_with("0x")) return parse_unsigned(text, 16);
  const auto [number, unit] = split_unit(text);
  if (unit.empty() || unit == "b") return scale(number, 1);
  const std::size_t power = std::string_view("kmgt").find(unit[0]);
  const std::string_view rest = std::string_view(unit).substr(1);
  if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) {
    return std::nullopt;
  }
  return scale(number, std::uint64_t{1024} << (10 * power));
}

std::optional<std::uint64_t> parse_duration(std::string_view text, std::uint64_t bare_unit_ns) {
  static constexpr std::array<Unit, 9> kUnits = {{{"ns", 1},
                                                  {"us", 1'000},
                                                  {"\u00b5s", 1'000},
                                                  {"ms", 1'000'000},
                                                  {"s", kNsPerSecond},
                                                  {"m", 60 * kNsPerSecond},
                                                  {"min", 60 * kNsPerSecond},
                                                  {"h", 3'600 * kNsPerSecond},
                                                  {"d", 86'400 * kNsPerSecond}}};
  const auto [number, unit] = split_unit(text);
  if (unit.empty() && (bare_unit_ns != 0 || number == "0")) return scale(number, bare_unit_ns);
  for (const Unit& known : kUnits) {
    if (unit == known.name) return scale(number, known.factor);
  }
  return std::nullopt;
}

std::uint64_t require_size(std::string_view what, std::string_view text) {
  if (const auto size = parse_size(text)) return *size;
  throw UsageError(std::string(what) + ": " + in_quotes(text) +
                   " is not a size; write it like 4096, 64k or 2G");
}

std::uint64_t require_duration(std::string_view what, std::string_view text,
                               std::uint64_t bare_unit_ns) {
  if (const auto duration = parse_duration(text, bare_unit_ns)) return *duration;
  throw UsageError(std::string(what) + ": " + in_quotes(text) +
                   " is not a duration; write it with a unit, like 150us, 20ms or 1.5s");
}

std::string format_size(std::uint64_t bytes) {
  static constexpr std::array<Unit, 5> kUnits = {
      {{"B", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"TiB", 1ULL << 40}}};
  return format_with(bytes, kUnits);
}

std::string format_duration(std::uint64_t ns) {
  static constexpr std::array<Unit, 4> kUnits = {
      {{"ns", 1}, {"us", 1'000}, {"ms", 1'000'000}, {"s", kNsPerSecond}}};
  return format_with(ns, kUnits);
}

}  // namespace shmtrace
