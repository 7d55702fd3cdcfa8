#include "formats/ftrace/text/fields.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/strings.hpp"
#include "formats/ftrace/text/scanner.hpp"

namespace shmtrace::ftrace {
namespace {

struct NamedNumber {
  std::string_view name;
  std::uint64_t value;
};

/// As numbered since Linux 4.14.
constexpr std::array<NamedNumber, 10> kTaskStates = {{{"R", 0},
                                                      {"S", 1},
                                                      {"D", 2},
                                                      {"T", 4},
                                                      {"t", 8},
                                                      {"X", 16},
                                                      {"Z", 32},
                                                      {"P", 64},
                                                      {"I", 128},
                                                      {"R+", 256}}};
/// Older kernels and trace-cmd have other letters for some of the bits.
constexpr std::array<NamedNumber, 4> kOldTaskStates = {
    {{"x", 64}, {"W", 128}, {"D|K", 130}, {"D|W", 258}}};
constexpr std::array<NamedNumber, 2> kIrqResults = {{{"unhandled", 0}, {"handled", 1}}};

std::span<const NamedNumber> names_for(FieldType type) noexcept {
  if (type == FieldType::task_state) return kTaskStates;
  if (type == FieldType::old_task_state) return kOldTaskStates;
  if (type == FieldType::irq_result) return kIrqResults;
  return {};
}

/// "0xfffffffb (-5)", as options/fields prints every number, also with its letter in front.
bool find_both_bases(Field& field) noexcept {
  constexpr std::uint64_t kKernelAddresses = 0xffff'0000'0000'0000;
  Scanner in(field.text);
  if (field.text.starts_with('\'') && field.text.substr(1).find("':") == 1)
    in = Scanner(field.text.substr(4));
  if (!in.take("0x") || in.name().empty() || !in.take(" (") || !take_integer(in, field.number) ||
      in.rest() != ")") {
    return false;
  }
  const bool is_address =
      field.number >= kKernelAddresses && field.number < ~std::uint64_t{INT32_MAX};
  field.type = is_address ? FieldType::address : FieldType::integer;
  return true;
}

}  // namespace

bool find_named(Field& field, FieldType type) noexcept {
  const auto names = names_for(type);
  const auto named = std::ranges::find(names, field.text, &NamedNumber::name);
  if (named == names.end()) return false;
  field.type = type;
  field.number = named->value;
  return true;
}

[[gnu::flatten]] void find_type(Field& field) {
  const std::string_view text = field.text;
  field.type = FieldType::text;
  if (text.ends_with(')') && find_both_bases(field)) return;
  // %p has no 0x, and zeroes the upper half of what it hashes.
  const bool is_pointer =
      text.size() == 16 && (text.starts_with("ffff") || text.starts_with("00000000"));
  if (is_pointer || text.starts_with("0x")) {
    if (const auto address = parse_unsigned(text, 16)) {
      field.type = FieldType::address;
      field.number = *address;
    }
  } else if (Scanner in(text); take_integer(in, field.number)) {
    if (in.at_end() || in.rest() == " [ns]") field.type = FieldType::integer;
  } else if (Scanner large(text); large.number(field.number) && large.at_end()) {
    field.type = FieldType::large_integer;
  }
}

std::string_view softirq_action(std::uint64_t vector) noexcept {
  constexpr std::array<std::string_view, 10> kActions = {
      "HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED", "HRTIMER", "RCU"};
  return vector < kActions.size() ? kActions[vector] : "";
}

catalog::Argument describe(const Field& field) {
  using catalog::Type;
  catalog::Argument argument{std::string(field.name), Type::signed_integer};
  if (field.type == FieldType::large_integer) argument.type = Type::unsigned_integer;
  if (field.type == FieldType::address) argument.type = Type::pointer;
  if (field.type == FieldType::fraction) argument.type = Type::floating;
  if (field.type == FieldType::text) argument = {argument.name, Type::string, SHMTRACE_MAX_STRING};
  const auto add_names = [&](FieldType type) {
    for (const NamedNumber& named : names_for(type)) {
      argument.enumerators.push_back({named.value, std::string(named.name)});
    }
  };
  // The first name of a number is the one that prints; a filter may use any.
  add_names(field.type);
  if (field.type == FieldType::task_state) add_names(FieldType::old_task_state);
  if (field.type == FieldType::old_task_state) add_names(FieldType::task_state);
  return argument;
}

}  // namespace shmtrace::ftrace
