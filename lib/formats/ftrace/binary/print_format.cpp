#include "formats/ftrace/binary/print_format.hpp"

extern "C" {
#include <event-parse.h>
}

#include <algorithm>
#include <bit>
#include <utility>

#include "base/strings.hpp"

namespace shmtrace::ftrace {
namespace {

const tep_print_flag_sym* find_flags(const tep_print_arg* argument, int depth) {
  constexpr int kDeepest = 32;
  if (argument == nullptr || depth > kDeepest) return nullptr;
  if (argument->type == TEP_PRINT_FLAGS) return argument->flags.flags;
  if (argument->type != TEP_PRINT_OP) return nullptr;
  const tep_print_flag_sym* left = find_flags(argument->op.left, depth + 1);
  return left != nullptr ? left : find_flags(argument->op.right, depth + 1);
}

}  // namespace

std::set<std::string> function_fields(const tep_event& event) {
  std::set<std::string> names;
  const std::string_view format = event.print_fmt.format != nullptr ? event.print_fmt.format : "";
  const tep_print_arg* argument = event.print_fmt.args;
  for (std::size_t at = format.find('%'); at < format.size() && argument != nullptr;
       at = format.find('%', at + 1)) {
    const std::size_t start = at;
    at = format.find_first_not_of("0123456789.*#+- hlLzZ", at + 1);
    if (at == std::string_view::npos) break;
    if (format[at] == '%') continue;
    for (const char flag : format.substr(start, at - start)) {
      if (flag == '*' && argument->next != nullptr) argument = argument->next;
    }
    const tep_print_arg* value = std::exchange(argument, argument->next);
    while (value != nullptr && value->type == TEP_PRINT_TYPE) value = value->typecast.item;
    const std::string conversion = lowercase(format.substr(at, 2));
    if ((conversion == "ps" || conversion == "pf") && value != nullptr &&
        value->type == TEP_PRINT_FIELD) {
      names.emplace(value->field.name);
    }
  }
  return names;
}

std::vector<catalog::Enumerator> task_states(const tep_event& event) {
  const tep_print_flag_sym* flag = nullptr;
  for (const auto* each = event.print_fmt.args; each != nullptr && flag == nullptr;
       each = each->next)
    flag = find_flags(each, 0);
  std::vector<catalog::Enumerator> states = {{0, "R"}};
  std::uint64_t highest = 0;
  for (; flag != nullptr && flag->value != nullptr && flag->str != nullptr; flag = flag->next) {
    const std::string_view text = flag->value;
    const std::uint64_t bit = parse_unsigned(text, text.starts_with("0x") ? 16 : 10).value_or(0);
    if (!std::has_single_bit(bit) || *flag->str == '\0') continue;
    states.push_back({bit, flag->str});
    highest = std::max(highest, bit);
  }
  if (highest != 0) states.push_back({2 * highest, "R+"});
  return states;
}

}  // namespace shmtrace::ftrace
