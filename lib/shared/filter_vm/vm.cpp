#include "shared/filter_vm/vm.hpp"

namespace shmtrace::vm {
namespace {

/// Matches one letter against the start of `pattern`. Returns the pattern bytes used, or 0.
std::size_t match_one(std::string_view pattern, char letter) noexcept {
  if (pattern[0] == '?') return 1;
  if (pattern[0] == '\\' && pattern.size() > 1) return pattern[1] == letter ? 2 : 0;
  const std::size_t first = pattern.starts_with("[!") ? 2 : 1;
  const std::size_t end = pattern[0] == '[' ? pattern.find(']', first + 1) : std::string_view::npos;
  if (end == std::string_view::npos) return pattern[0] == letter ? 1 : 0;

  const auto byte = [](char value) { return static_cast<unsigned char>(value); };
  bool found = false;
  for (std::size_t at = first; at < end; ++at) {
    const auto low = byte(pattern[at]);
    if (at + 2 < end && pattern[at + 1] == '-') at += 2;
    found = found || (low <= byte(letter) && byte(letter) <= byte(pattern[at]));
  }
  return found == (first == 1) ? end + 1 : 0;
}

bool is_valid(const abi::Program& program, std::size_t index) noexcept {
  const abi::Instruction& instruction = program.code[index];
  const auto goes_forwards = [&](std::uint8_t target) {
    return target >= abi::kAccept || (target > index && target < program.length);
  };
  const auto comparison = static_cast<Comparison>(instruction.comparison);
  if (!goes_forwards(instruction.if_true) || !goes_forwards(instruction.if_false) ||
      static_cast<Field>(instruction.field) > Field::age ||
      static_cast<Type>(instruction.type) > Type::text || comparison > Comparison::matches) {
    return false;
  }
  if (!compares_text(instruction)) return comparison != Comparison::matches;
  return (instruction.constant & UINT32_MAX) + (instruction.constant >> 32) <= program.text.size();
}

}  // namespace

bool verify(const abi::Program& program) noexcept {
  if (program.checksum != abi::checksum_of(program) || program.length == 0 ||
      program.length > program.code.size()) {
    return false;
  }
  for (std::size_t index = 0; index < program.length; ++index) {
    if (!is_valid(program, index)) return false;
  }
  return true;
}

bool glob_matches(std::string_view pattern, std::string_view text) noexcept {
  // Only the latest star ever needs to take more, so the work is bounded by the two lengths.
  std::size_t after_star = 0;
  std::size_t star_took_until = 0;
  std::size_t in_pattern = 0;
  for (std::size_t in_text = 0; in_text < text.size();) {
    const std::string_view rest = pattern.substr(in_pattern);
    if (rest == "*") return true;
    if (rest.starts_with('*')) {
      after_star = ++in_pattern;
      star_took_until = in_text;
    } else if (const std::size_t used = rest.empty() ? 0 : match_one(rest, text[in_text])) {
      in_pattern += used;
      ++in_text;
    } else if (after_star != 0) {
      in_pattern = after_star;
      in_text = ++star_took_until;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', in_pattern) == std::string_view::npos;
}

bool holds_for_text(const abi::Program& program, const abi::Instruction& instruction,
                    std::string_view text) noexcept {
  const std::string_view constant(program.text.data() + (instruction.constant & UINT32_MAX),
                                  instruction.constant >> 32);
  const auto comparison = static_cast<Comparison>(instruction.comparison);
  if (comparison == Comparison::matches) return glob_matches(constant, text);
  return (constant == text) == (comparison == Comparison::equal);
}

}  // namespace shmtrace::vm
