#include "formats/ftrace/text/pairs.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace shmtrace::ftrace {
namespace {

constexpr std::size_t kMostFields = catalog::kMaxArguments - 2;

bool is_always_text(std::string_view name, std::string_view value) noexcept {
  const bool is_octal = name == "mode" && value.size() > 1 && value[0] == '0' && is_digit(value[1]);
  return name.ends_with("comm") || name.ends_with("name") || name == "path" || is_octal;
}

void add_pair(std::string_view name, std::string_view value, Fields& fields) {
  Field& field = fields.emplace_back(Field{name, FieldType::text, 0, value});
  if (!is_always_text(name, value)) find_type(field);
}

/// JSON has room for one of each name, so a second stays in the value before it.
bool is_taken(std::string_view name, const Fields& fields) noexcept {
  return std::ranges::count(fields, name, &Field::name) != 0;
}

/// For the values of "cmd=(READ lba=8 len=1)". Returns false for one that only opens a group.
bool strip_group(std::string_view name, std::string_view& value, bool& is_in_group) noexcept {
  const bool opens = value.starts_with('(');
  if (opens && value.find(')') == std::string_view::npos) {
    is_in_group = true;
    value.remove_prefix(1);
    return !value.empty();
  }
  if (!value.ends_with(')')) return true;
  if (opens && (name == "cmd" || name == "cmnd")) {
    value = trim(value.substr(1, value.size() - 2));
  } else if (is_in_group && value.find('(') == std::string_view::npos) {
    is_in_group = false;
    value = trim(value.substr(0, value.size() - 1));
  }
  return true;
}

}  // namespace

[[gnu::flatten]] void split_pairs(std::string_view text, Fields& fields) {
  std::string_view name;
  std::size_t value_at = 0;
  bool is_bracketed = false;
  bool is_in_group = false;
  const auto close = [&](std::size_t end) {
    std::string_view value = trim(text.substr(value_at, end - value_at));
    if (name.empty()) {
      if (!value.empty()) fields.push_back({"text", FieldType::text, 0, value});
      return;
    }
    if (end != text.size() && value.ends_with(',')) value.remove_suffix(1);
    if (is_bracketed && value.ends_with(']')) value.remove_suffix(1);
    const bool may_open = end != text.size() || value.ends_with(')');
    if (!may_open || strip_group(name, value, is_in_group)) add_pair(name, value, fields);
  };
  for (std::size_t sign = text.find('='); sign < text.size() && fields.size() < kMostFields;
       sign = text.find('=', sign + 1)) {
    std::size_t start = sign;
    while (start > value_at && is_name_letter(text[start - 1])) --start;
    const std::string_view next = text.substr(start, sign - start);
    const bool has_bracket = start > value_at && text[start - 1] == '[';
    if (has_bracket) --start;
    const bool is_apart = start == 0 || is_blank(text[start - 1]) ||
                          (!name.empty() && start == value_at + 1 && text[value_at] == '(');
    if (next.empty() || is_digit(next[0]) || !is_apart) continue;
    if (next == name || (name.empty() && start != 0 && next == "text") || is_taken(next, fields))
      continue;
    close(start);
    name = next;
    value_at = sign + 1;
    is_bracketed = has_bracket;
  }
  close(text.size());
}

bool has_names_as_words(std::string_view event, std::string_view text) noexcept {
  Scanner in(text);
  if (in.take("dev ")) return is_digit(in.peek()) || in.take("= (");
  return event.starts_with("io_uring_") && !in.name().empty() && in.take(' ') &&
         (is_digit(in.peek()) || in.take("ffff"));
}

void split_words(std::string_view text, Fields& fields) {
  std::string_view name;
  const char* value = text.data();
  const auto close = [&](const char* end) {
    std::string_view found = trim({value, end});
    if (found.ends_with(',')) found.remove_suffix(1);
    if (found.starts_with('(') && found.find(')') == found.size() - 1)
      found = found.substr(1, found.size() - 2);
    if (!name.empty()) add_pair(name, found, fields);
  };
  for (Scanner in(text); !in.at_end() && fields.size() < kMostFields; in.blanks()) {
    const std::string_view word = in.word();
    const bool is_name = word[0] >= 'a' && word[0] <= 'z' && Scanner(word).name() == word;
    if (!is_name || word == name || is_taken(word, fields)) continue;
    close(word.data());
    name = word;
    in.take(" =");
    in.take(' ');
    value = in.rest().data();
    in.word();  // None follows an empty set of flags, only a second blank.
  }
  close(text.data() + text.size());
}

bool split_call_arguments(std::string_view text, Fields& fields) {
  constexpr std::uint64_t kLargestCount = INT32_MAX;
  for (Scanner in(text); !in.at_end() && fields.size() < kMostFields;) {
    const std::string_view name = in.name();
    if (name.empty() || !in.take(": ") || is_taken(name, fields)) return false;
    const std::optional<std::uint64_t> bits = parse_unsigned(in.name(), 16);
    if (!bits || (!in.at_end() && !in.take(", "))) return false;
    // Their types are not printed. Small negative numbers, such as AT_FDCWD, fill the register.
    const bool is_count = *bits <= kLargestCount || *bits >= ~kLargestCount;
    fields.push_back({name, is_count ? FieldType::integer : FieldType::address, *bits});
  }
  return true;
}

}  // namespace shmtrace::ftrace
