// An event's text as typed fields, named as in the kernel's format files.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "shared/catalog/description.hpp"

namespace shmtrace::ftrace {

enum class FieldType : std::uint8_t {
  text,
  integer,
  large_integer,  ///< Above 2^63 - 1.
  address,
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

/// The ways in which one event is printed, where splitting at "name=" would not do.
class Pattern;
[[nodiscard]] std::vector<const Pattern*> patterns_of(std::string_view event);

/// Replaces `fields` by those of the first pattern that fits, or else by the text's "name=value"
/// pairs. What comes before the first pair is the field `text`, so nothing is dropped.
void parse_fields(std::string_view text, std::span<const Pattern* const> patterns, Fields& fields);

}  // namespace shmtrace::ftrace
