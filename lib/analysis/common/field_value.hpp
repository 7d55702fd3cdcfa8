// An event's fields as values that outlast the event.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "model/event.hpp"

namespace shmtrace::analysis {

/// Only negative integers are signed, so equal numbers are equal values and sort as numbers.
/// Enumerators, pointers, infinities and NaN are text.
using FieldValue =
    std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string>;

struct NamedValue {
  std::string name;
  FieldValue value;
  std::string_view word = {};  ///< What text shows in place of the number, if anything.
};

/// The event must have its arguments.
[[nodiscard]] FieldValue argument_value(const model::Event& event, std::size_t argument);
[[nodiscard]] std::vector<NamedValue> argument_values(const model::Event& event);

/// Not escaped. "-" stands for no value.
[[nodiscard]] std::string text_of(const FieldValue& value);

}  // namespace shmtrace::analysis
