#include "formats/ftrace/text/fields.hpp"

#include <algorithm>
#include <array>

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

bool find_named(Field& field, FieldType type) noexcept {
  const auto names = names_for(type);
  const auto named = std::ranges::find(names, field.text, &NamedNumber::name);
  if (named == names.end()) return false;
  field.type = type;
  field.number = named->value;
  return true;
}

[[gnu::flatten]] bool take_integer(Scanner& in, std::uint64_t& value) noexcept {
  const bool is_negative = in.take('-');
  if (!in.number(value, INT64_MAX)) return false;
  if (is_negative) value = 0 - value;
  return true;
}

/// Gives a field the type that its text shows.
void find_type(Field& field) {
  const std::string_view text = field.text;
  field.type = FieldType::text;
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

bool is_always_text(std::string_view name) noexcept {
  return name.ends_with("comm") || name.ends_with("name") || name == "path";
}

void add_pair(std::string_view name, std::string_view value, Fields& fields) {
  Field& field = fields.emplace_back(Field{name, FieldType::text, 0, value});
  if (!is_always_text(name)) find_type(field);
}

void split_pairs(std::string_view text, Fields& fields) {
  constexpr std::size_t kMostFields = catalog::kMaxArguments - 2;
  std::string_view name;
  std::size_t value_at = 0;
  bool is_bracketed = false;
  const auto close = [&](std::size_t end) {
    std::string_view value = trim(text.substr(value_at, end - value_at));
    if (name.empty()) {
      if (!value.empty()) fields.push_back({"text", FieldType::text, 0, value});
      return;
    }
    if (end != text.size() && value.ends_with(',')) value.remove_suffix(1);
    if (is_bracketed && value.ends_with(']')) value.remove_suffix(1);
    add_pair(name, value, fields);
  };
  for (std::size_t sign = text.find('='); sign < text.size() && fields.size() < kMostFields;
       sign = text.find('=', sign + 1)) {
    std::size_t start = sign;
    while (start > value_at && is_name_letter(text[start - 1])) --start;
    const std::string_view next = text.substr(start, sign - start);
    const bool has_bracket = start > value_at && text[start - 1] == '[';
    if (has_bracket) --start;
    const bool is_apart = start == 0 || is_blank(text[start - 1]);
    if (next.empty() || is_digit(next[0]) || !is_apart) continue;
    // JSON has room for one of each name, so a second stays in the value before it.
    const bool is_taken = next == name || (name.empty() && start != 0 && next == "text") ||
                          std::ranges::count(fields, next, &Field::name) != 0;
    if (is_taken) continue;
    close(start);
    name = next;
    value_at = sign + 1;
    is_bracketed = has_bracket;
  }
  close(text.size());
}

}  // namespace

/// Literal text with holes like {d pid}: d is an integer, s any text, S a task's state, R an
/// interrupt's result, and v whatever its text shows.
class Pattern {
 public:
  Pattern(std::string_view event, std::string_view format) : event_(event) {
    std::size_t open = format.find('{');
    opening_ = format.substr(0, open);
    while (open != std::string_view::npos) {
      const std::size_t close = format.find('}', open);
      const std::size_t next = format.find('{', close);
      holes_.push_back({format[open + 1], format.substr(open + 3, close - open - 3),
                        format.substr(close + 1, next - close - 1)});
      open = next;
    }
  }

  [[nodiscard]] std::string_view event() const noexcept { return event_; }

  [[nodiscard]] bool match(std::string_view text, Fields& fields) const {
    Scanner in(text);
    if (!in.take(opening_)) return false;
    fields.resize(holes_.size());
    int tries = kMostTries;
    return match_from(0, in.rest(), fields, tries);
  }

 private:
  /// Far more than two task names can need, and a bound on what a made-up line costs.
  static constexpr int kMostTries = 256;

  struct Hole {
    char kind;
    std::string_view name;
    std::string_view then;
  };

  static void convert(char kind, Field& field) {
    field.type = FieldType::text;
    if (kind == 's') return;
    if (kind == 'R' && find_named(field, FieldType::irq_result)) return;
    if (kind == 'S' &&
        (find_named(field, FieldType::task_state) || find_named(field, FieldType::old_task_state)))
      return;
    find_type(field);
  }

  bool match_from(std::size_t index, std::string_view text, Fields& fields, int& tries) const {
    for (; index < holes_.size() && holes_[index].kind == 'd'; ++index) {
      Scanner in(text);
      fields[index] = {holes_[index].name, FieldType::integer};
      if (!take_integer(in, fields[index].number) || !in.take(holes_[index].then)) return false;
      text = in.rest();
    }
    if (index == holes_.size()) return text.empty();
    const Hole& hole = holes_[index];
    // A task's name may hold what follows it, so each place where that occurs is tried.
    for (std::size_t end = hole.then.empty() ? text.size() : text.find(hole.then);
         end != std::string_view::npos && --tries > 0; end = text.find(hole.then, end + 1)) {
      if (!match_from(index + 1, text.substr(end + hole.then.size()), fields, tries)) continue;
      fields[index] = {hole.name, FieldType::text, 0, text.substr(0, end)};
      convert(hole.kind, fields[index]);
      return true;
    }
    return false;
  }

  std::string_view event_;
  std::string_view opening_;
  std::vector<Hole> holes_;
};

std::vector<const Pattern*> patterns_of(std::string_view event) {
  static const std::vector<Pattern> all = {
      {"sched_switch",
       "prev_comm={s prev_comm} prev_pid={d prev_pid} prev_prio={d prev_prio} prev_state={S "
       "prev_state} ==> next_comm={s next_comm} next_pid={d next_pid} next_prio={d next_prio}"},
      {"sched_switch",
       "{s prev_comm}:{d prev_pid} [{d prev_prio}] {S prev_state} ==> {s next_comm}:{d next_pid} "
       "[{d next_prio}]"},
      {"sched_wakeup", "comm={s comm} pid={d pid} prio={d prio} target_cpu={d target_cpu}"},
      {"sched_wakeup", "{s comm}:{d pid} [{d prio}] CPU:{d target_cpu}"},
      {"sched_wakeup", "{s comm}:{d pid} [{d prio}] success={d success} CPU:{d target_cpu}"},
      {"nmi_handler", "{s handler}() delta_ns: {d delta_ns} handled: {d handled}"},
      {"irq_handler_entry", "irq={d irq} name={s name}"},
      {"irq_handler_exit", "irq={d irq} ret={R ret}"},
      {"softirq_entry", "vec={d vec} [action={s action}]"},
      {"workqueue_execute_start", "work struct {v work}: function {s function}"},
      {"function", "{s ip} <-- {s parent_ip}"},
      {"function", "{s ip} <-{s parent_ip}"},
      {"tracing_mark_write", "{s buf}"},
      {"kernel_stack", "{s caller}"},
  };
  if (event == "sched_wakeup_new" || event == "sched_waking") event = "sched_wakeup";
  if (event == "softirq_exit" || event == "softirq_raise") event = "softirq_entry";
  if (event == "workqueue_execute_end") event = "workqueue_execute_start";
  if (event == "user_stack") event = "kernel_stack";
  std::vector<const Pattern*> found;
  for (const Pattern& pattern : all) {
    if (pattern.event() == event) found.push_back(&pattern);
  }
  return found;
}

void parse_fields(std::string_view text, std::span<const Pattern* const> patterns, Fields& fields) {
  for (const Pattern* pattern : patterns) {
    if (pattern->match(text, fields)) return;
  }
  fields.clear();
  split_pairs(text, fields);
}

catalog::Argument describe(const Field& field) {
  using catalog::Type;
  catalog::Argument argument{std::string(field.name), Type::signed_integer};
  if (field.type == FieldType::large_integer) argument.type = Type::unsigned_integer;
  if (field.type == FieldType::address) argument.type = Type::pointer;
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
