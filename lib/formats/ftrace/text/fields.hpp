// An event's text as typed fields, named as in the kernel's format files.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/ftrace/text/scanner.hpp"
#include "shared/catalog/description.hpp"

namespace shmtrace::ftrace {

enum class FieldType : std::uint8_t {
  text,
  integer,
  large_integer,  ///< Above 2^63 - 1.
  address,
  fraction,    ///< The bits of a double.
  task_state,  ///< A number that the kernel prints by name, as are the next two.
  old_task_state,
  irq_result,
};

struct Field {
  std::string_view name;
  FieldType type = FieldType::text;
  std::uint64_t number = 0;
  std::string_view text = {};
};
using Fields = std::vector<Field>;

[[nodiscard]] catalog::Argument describe(const Field& field);

/// Gives a field the type that its text shows.
void find_type(Field& field);
/// Returns false unless its text is one of the names that this type has.
bool find_named(Field& field, FieldType type) noexcept;
/// "" for a number that no softirq has.
[[nodiscard]] std::string_view softirq_action(std::uint64_t vector) noexcept;

[[gnu::flatten]] inline bool take_integer(Scanner& in, std::uint64_t& value) noexcept {
  const bool is_negative = in.take('-');
  if (!in.number(value, INT64_MAX)) return false;
  if (is_negative) value = 0 - value;
  return true;
}

}  // namespace shmtrace::ftrace
