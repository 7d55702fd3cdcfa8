#include "analysis/common/field_value.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "base/strings.hpp"
#include "model/number_names.hpp"

namespace shmtrace::analysis {

FieldValue argument_value(const model::Event& event, std::size_t argument) {
  const catalog::Argument& declared = event.tracepoint->arguments[argument];
  if (declared.type == catalog::Type::string) return std::string(event.text(argument));
  const std::uint64_t bits = event.number(argument);
  const auto named = std::ranges::find(declared.enumerators, bits, &catalog::Enumerator::value);
  if (named != declared.enumerators.end()) return named->name;
  if (declared.type == catalog::Type::pointer) return hex(bits);
  if (declared.type == catalog::Type::boolean) return bits != 0;
  if (declared.type == catalog::Type::floating) {
    const auto number = std::bit_cast<double>(bits);
    if (std::isfinite(number)) return number;
    return fmt::format("{}", number);
  }
  const auto number = static_cast<std::int64_t>(bits);
  if (declared.type == catalog::Type::signed_integer && number < 0) return number;
  return bits;
}

std::vector<NamedValue> argument_values(const model::Event& event) {
  std::vector<NamedValue> values;
  if (!event.has_arguments()) return values;
  const model::NumberNames names(*event.tracepoint);
  for (std::size_t i = 0; i < event.tracepoint->arguments.size(); ++i) {
    values.push_back(
        {event.tracepoint->arguments[i].name, argument_value(event, i), names.of(event, i)});
  }
  return values;
}

std::string text_of(const FieldValue& value) {
  return std::visit(
      []<class T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "-";
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

}  // namespace shmtrace::analysis
