// An argument's value, as text and as JSON.
#pragma once

#include <cmath>

#include "model/event.hpp"
#include "output/common/buffer.hpp"
#include "shared/catalog/description.hpp"

namespace shmtrace::output {

/// The most that the arguments of `event` take, whatever their form, without their names.
[[nodiscard]] inline std::size_t most_value_bytes(const model::Event& event) noexcept {
  return std::size_t{48} * event.payload_words;
}

/// The most that the names and enumerators of a tracepoint take, with what goes between them.
[[nodiscard]] inline std::size_t most_name_bytes(const catalog::Description& tracepoint) noexcept {
  std::size_t bytes = tracepoint.name.size() + tracepoint.group.size();
  for (const catalog::Argument& argument : tracepoint.arguments) {
    std::size_t longest = 0;
    for (const auto& named : argument.enumerators) longest = std::max(longest, named.name.size());
    bytes += argument.name.size() + longest + 8;
  }
  return 6 * bytes;
}

[[nodiscard]] inline const std::string* name_of_value(const catalog::Argument& argument,
                                                      std::uint64_t bits) noexcept {
  for (const catalog::Enumerator& named : argument.enumerators) {
    if (named.value == bits) return &named.name;
  }
  return nullptr;
}

/// Puts what is the same in text and JSON: an integer, a bool or a finite double.
[[nodiscard]] inline char* put_plain_number(char* at, catalog::Type type,
                                            std::uint64_t bits) noexcept {
  switch (type) {
    case catalog::Type::signed_integer:
      return put_signed(at, static_cast<std::int64_t>(bits));
    case catalog::Type::boolean:
      return bits != 0 ? put(at, "true") : put(at, "false");
    case catalog::Type::floating:
      return put_double(at, std::bit_cast<double>(bits));
    default:
      return put_unsigned(at, bits);
  }
}

[[nodiscard]] inline char* put_text_value(char* at, const catalog::Argument& argument,
                                          model::ArgumentReader& in) noexcept {
  if (argument.type == catalog::Type::string) return put_escaped(at, in.text());
  const std::uint64_t bits = in.number();
  if (argument.type == catalog::Type::pointer) return put_hex(at, bits);
  if (const std::string* name = name_of_value(argument, bits)) return put_escaped(at, *name);
  return put_plain_number(at, argument.type, bits);
}

/// JSON has no infinity or NaN, so those are strings.
[[nodiscard]] inline char* put_json_number(char* at, catalog::Type type,
                                           std::uint64_t bits) noexcept {
  if (type != catalog::Type::floating || std::isfinite(std::bit_cast<double>(bits))) [[likely]] {
    return put_plain_number(at, type, bits);
  }
  return put(put_plain_number(put(at, "\""), type, bits), "\"");
}

[[nodiscard]] inline char* put_json_value(char* at, const catalog::Argument& argument,
                                          model::ArgumentReader& in) noexcept {
  if (argument.type == catalog::Type::string) return put_json_string(at, in.text());
  const std::uint64_t bits = in.number();
  if (argument.type == catalog::Type::pointer) return put(put_hex(put(at, "\""), bits), "\"");
  if (const std::string* name = name_of_value(argument, bits)) return put_json_string(at, *name);
  return put_json_number(at, argument.type, bits);
}

}  // namespace shmtrace::output
