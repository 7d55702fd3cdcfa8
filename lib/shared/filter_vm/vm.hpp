// Verifies and runs a compiled filter, for the writer and the reader alike. Async-signal-safe.
#pragma once

#include <shmtrace/abi/control.hpp>

#include <bit>
#include <cstdint>
#include <string_view>

namespace shmtrace::vm {

/// An instruction's field. Values below `size` are argument numbers.
enum class Field : std::uint8_t {
  size = 64,
  object,
  lcore,
  cpu,
  tid,
  comm,
  owner,
  id,        ///< Only when reading.
  age,       ///< Only when reading.
  log_text,  ///< Only when reading.
  process,   ///< Only when reading.
};

enum class Type : std::uint8_t { unsigned_integer, signed_integer, floating, text };

enum class Comparison : std::uint8_t {
  equal,
  not_equal,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  bits_in_common,
  matches,
};

/// Whether `program` is intact and can neither loop nor read outside itself.
[[nodiscard]] bool verify(const abi::Program& program) noexcept;

/// `*`, `?`, `[a-z]`, `[!a-z]`, and a backslash to quote one of them.
[[nodiscard]] bool glob_matches(std::string_view pattern, std::string_view text) noexcept;

template <class T>
[[nodiscard]] bool compare(Comparison comparison, T left, T right) noexcept {
  // A table of the orders that satisfy each comparison, where a switch would mispredict.
  constexpr unsigned kLess = 1;
  constexpr unsigned kEqual = 2;
  constexpr unsigned kGreater = 4;
  constexpr unsigned kUnordered = 8;
  constexpr unsigned kTable = kEqual | (kLess | kGreater | kUnordered) << 4 | kLess << 8 |
                              (kLess | kEqual) << 12 | kGreater << 16 | (kGreater | kEqual) << 20;
  unsigned order = unsigned{left >= right} + unsigned{left > right};
  if constexpr (std::is_floating_point_v<T>) order = __builtin_isunordered(left, right) ? 3 : order;
  return ((kTable >> (4 * static_cast<unsigned>(comparison) + order)) & 1) != 0;
}

[[nodiscard]] inline bool holds_for_number(const abi::Instruction& instruction,
                                           std::uint64_t bits) noexcept {
  const auto comparison = static_cast<Comparison>(instruction.comparison);
  const std::uint64_t constant = instruction.constant;
  if (comparison == Comparison::bits_in_common) return (bits & constant) != 0;
  switch (static_cast<Type>(instruction.type)) {
    case Type::unsigned_integer:
      return compare(comparison, bits, constant);
    case Type::signed_integer:
      return compare(comparison, static_cast<std::int64_t>(bits),
                     static_cast<std::int64_t>(constant));
    default:
      return compare(comparison, std::bit_cast<double>(bits), std::bit_cast<double>(constant));
  }
}

[[nodiscard]] bool holds_for_text(const abi::Program& program, const abi::Instruction& instruction,
                                  std::string_view text) noexcept;

/// Runs a verified program. `holds(instruction)` compares the instruction's field of one event.
template <class Holds>
[[nodiscard]] bool run(const abi::Program& program, Holds holds) {
  std::uint8_t next = 0;
  do {
    const abi::Instruction& instruction = program.code[next];
    next = holds(instruction) ? instruction.if_true : instruction.if_false;
  } while (next < abi::kAccept);
  return next == abi::kAccept;
}

[[nodiscard]] inline bool compares_text(const abi::Instruction& instruction) noexcept {
  return static_cast<Type>(instruction.type) == Type::text;
}

}  // namespace shmtrace::vm
