#include "model/log_text.hpp"

#include <shmtrace/detail/format.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/strings.hpp"

namespace shmtrace::model {
namespace {

using detail::Conversion;

constexpr int kWidestField = 256;

struct LogValue {
  catalog::Type type;
  std::uint64_t bits;
  std::string_view text;

  [[nodiscard]] bool is_integer() const noexcept {
    return type != catalog::Type::floating && type != catalog::Type::string;
  }
};

/// A conversion whose stars have their values.
struct LogField {
  std::string flags;
  int width;
  int precision;  ///< Negative if it has none.
};

std::optional<LogField> field_of(const Conversion& conversion, std::span<const LogValue> stars) {
  if (!std::ranges::all_of(stars, &LogValue::is_integer)) return std::nullopt;
  std::int64_t width = std::max(conversion.width, 0);
  int precision = conversion.precision;
  if (conversion.width == Conversion::kFromArgument) width = static_cast<int>(stars.front().bits);
  if (precision == Conversion::kFromArgument) precision = static_cast<int>(stars.back().bits);
  const bool pads = conversion.kind != Conversion::Kind::string;  // A string's precision only cuts.
  if (std::abs(width) > kWidestField || (pads && precision > kWidestField)) return std::nullopt;
  LogField field{"", static_cast<int>(std::abs(width)), precision};
  for (const char flag : std::string_view("-+ #0")) {
    if (conversion.flags.find(flag) != std::string_view::npos || (flag == '-' && width < 0)) {
      field.flags += flag;
    }
  }
  return field;
}

void append_padded(std::string& out, const LogField& field, std::string_view text) {
  const std::size_t padding = std::max<std::size_t>(field.width, text.size()) - text.size();
  const bool is_left = field.flags.starts_with('-');
  out.append(is_left ? 0 : padding, ' ').append(text).append(is_left ? padding : 0, ' ');
}

/// Of the file's format, only flags and a letter that have been checked reach snprintf.
template <class Number>
void append_printed(std::string& out, const LogField& field, char letter, Number number) {
  const std::string format =
      "%" + field.flags + (std::is_integral_v<Number> ? "*.*ll" : "*.*") + letter;
  std::array<char, 1024> text;  // The largest double has 309 digits before its point.
  const int length =
      std::snprintf(text.data(), text.size(), format.c_str(), field.width, field.precision, number);
  out.append(text.data(), std::clamp<std::size_t>(std::max(length, 0), 0, text.size() - 1));
}

/// False, having appended nothing, unless the values suit it.
bool append_converted(std::string& out, const Conversion& conversion,
                      std::span<const LogValue> values) {
  using Kind = Conversion::Kind;
  const std::optional<LogField> field = field_of(conversion, values.first(values.size() - 1));
  if (!field) return false;
  const LogValue& value = values.back();
  const unsigned unused_bits = 64 - 8 * conversion.bytes;
  if (conversion.kind == Kind::string && value.type == catalog::Type::string) {
    append_padded(out, *field, value.text.substr(0, static_cast<std::size_t>(field->precision)));
  } else if (conversion.kind == Kind::floating && value.type == catalog::Type::floating) {
    append_printed(out, *field, conversion.letter, std::bit_cast<double>(value.bits));
  } else if (conversion.kind == Kind::signed_integer && value.is_integer()) {
    append_printed(out, *field, 'd',
                   static_cast<long long>(value.bits << unused_bits) >> unused_bits);
  } else if (conversion.kind == Kind::unsigned_integer && value.is_integer()) {
    append_printed(out, *field, conversion.letter,
                   static_cast<unsigned long long>(value.bits << unused_bits) >> unused_bits);
  } else if (conversion.kind == Kind::character && value.is_integer()) {
    append_padded(out, *field, std::string(1, static_cast<char>(value.bits)));
  } else if (conversion.kind == Kind::pointer && value.is_integer()) {
    append_padded(out, *field, value.bits != 0 ? hex(value.bits) : "(nil)");
  } else {
    return false;
  }
  return true;
}

std::string plain_text_of(const LogValue& value) {
  std::string text;
  switch (value.type) {
    case catalog::Type::string:
      return std::string(value.text);
    case catalog::Type::pointer:
      return hex(value.bits);
    case catalog::Type::signed_integer:
      return std::to_string(static_cast<std::int64_t>(value.bits));
    case catalog::Type::floating:
      append_printed(text, {"", 0, -1}, 'g', std::bit_cast<double>(value.bits));
      return text;
    default:
      return std::to_string(value.bits);
  }
}

std::vector<LogValue> log_values_of(const Event& event) {
  std::vector<LogValue> values;
  if (!event.has_arguments()) return values;
  values.reserve(event.tracepoint->arguments.size());
  ArgumentReader in(event.arguments());
  for (const catalog::Argument& argument : event.tracepoint->arguments) {
    const bool is_string = argument.type == catalog::Type::string;
    values.push_back({argument.type, is_string ? 0 : in.number(), is_string ? in.text() : ""});
  }
  return values;
}

}  // namespace

std::string log_text(const Event& event) {
  std::string_view format = event.tracepoint->log.format;
  if (format.ends_with('\n')) format.remove_suffix(1);
  const std::vector<LogValue> all = log_values_of(event);
  std::span<const LogValue> rest = all;
  std::vector<std::string> unused;
  std::string text;
  for (std::size_t at = 0; at != format.size();) {
    const Conversion conversion = detail::next_conversion(format, at);
    text.append(format.substr(at, conversion.begin - at));
    at = conversion.end;
    const std::size_t wanted = detail::arguments_of(conversion);
    const std::span<const LogValue> taken = rest.first(std::min(wanted, rest.size()));
    rest = rest.subspan(taken.size());
    if (conversion.kind == Conversion::Kind::percent) {
      text += '%';
    } else if (wanted == 0 || taken.size() < wanted || !append_converted(text, conversion, taken)) {
      text.append(format.substr(conversion.begin, conversion.end - conversion.begin));
      for (const LogValue& value : taken) unused.push_back(plain_text_of(value));
    }
  }
  for (const LogValue& value : rest) unused.push_back(plain_text_of(value));
  return unused.empty() ? text : text + " [" + join(unused, ", ") + "]";
}

std::string place_of(const catalog::LogSite& site) {
  return site.file.substr(site.file.rfind('/') + 1) + ":" + std::to_string(site.line);
}

}  // namespace shmtrace::model
