#include "formats/ftrace/live/decoder.hpp"

extern "C" {
#include <event-parse.h>
}
#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <set>
#include <utility>

#include "base/setting.hpp"
#include "base/strings.hpp"
#include "formats/ftrace/live/instance.hpp"

namespace shmtrace::tracefs {

/// Where an argument's value comes from.
struct Decoder::Field {
  enum class Form : std::uint8_t { number, text, bytes, function, softirq, duration };

  std::string name;
  Form form = Form::number;
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  unsigned long flags = 0;         ///< tep_format_flags
  std::uint32_t start_offset = 0;  ///< Of the time at which a duration begins.
  bool is_relative = false;        ///< Its bytes' place counts from the field's own end.
};

struct Decoder::Layout {
  Field task;
  std::vector<Field> fields;
  /// Fields with a task's id, and with its name.
  std::vector<std::pair<Field, Field>> named_tasks;
};

namespace {

using Field = Decoder::Field;
using Form = Field::Form;

static_assert(std::endian::native == std::endian::little);

std::string_view slice(std::string_view event, std::size_t offset, std::size_t size) {
  return event.substr(std::min(offset, event.size()), size);
}

std::uint64_t number_at(std::string_view event, std::size_t offset, std::size_t size) {
  std::uint64_t value = 0;
  slice(event, offset, size).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::uint64_t number_of(const Field& field, std::string_view event) {
  const std::uint64_t value = number_at(event, field.offset, field.size);
  if ((field.flags & TEP_FIELD_IS_SIGNED) == 0) return value;
  const unsigned spare = 64 - 8 * std::clamp(field.size, 1U, 8U);
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(value << spare) >> spare);
}

std::string_view bytes_of(const Field& field, std::string_view event) {
  if ((field.flags & TEP_FIELD_IS_DYNAMIC) == 0) {
    return slice(event, field.offset, field.size != 0 ? field.size : event.size());
  }
  const std::uint64_t place = number_at(event, field.offset, 4);
  const std::size_t base = field.is_relative ? field.offset + 4 : 0;
  return slice(event, base + (place & UINT16_MAX), place >> 16);
}

std::string_view text_of(const Field& field, std::string_view event) {
  const std::string_view bytes = bytes_of(field, event);
  return bytes.substr(0, bytes.find('\0'));
}

std::string softirq_name(std::uint64_t vector) {
  constexpr std::array<const char*, 10> kNames = {
      "HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED", "HRTIMER", "RCU"};
  return vector < kNames.size() ? kNames[vector] : std::to_string(vector);
}

/// The fields that the kernel itself prints as a function's name, with %ps or its like.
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

Field plain_field(const tep_format_field& from) {
  Field field{from.name, Form::number, static_cast<std::uint32_t>(from.offset),
              static_cast<std::uint32_t>(from.size), from.flags};
  const std::string_view type = from.type;
  // libtraceevent has flags for this only since 1.5.
  field.is_relative = type.starts_with("__rel_loc");
  if (field.is_relative) field.flags |= TEP_FIELD_IS_DYNAMIC;
  if ((field.flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) != 0 || field.size == 0 ||
      field.size > 8) {
    // libtraceevent also takes arrays of u8, such as addresses, for strings.
    const bool is_text = type.find("char") != std::string_view::npos &&
                         type.find("unsigned") == std::string_view::npos;
    field.form = is_text ? Form::text : Form::bytes;
  }
  return field;
}

std::optional<Field> field_named(const std::vector<Field>& fields, const std::string& name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found != fields.end() ? std::optional(*found) : std::nullopt;
}

/// The same arguments as the kernel's text gives.
std::vector<Field> graph_fields(const std::vector<Field>& own) {
  std::vector<Field> fields;
  if (auto function = field_named(own, "func"))
    fields.emplace_back(*function).form = Form::function;
  if (auto depth = field_named(own, "depth")) fields.push_back(*depth);
  const auto start = field_named(own, "calltime");
  if (const auto end = field_named(own, "rettime"); start && end) {
    fields.push_back({"duration_ns", Form::duration, end->offset, 8, 0, start->offset});
  }
  return fields;
}

std::vector<Field> fields_of(const tep_event& event) {
  const std::set<std::string> functions = function_fields(event);
  std::vector<Field> fields;
  for (const tep_format_field* each = event.format.fields;
       each != nullptr && fields.size() < catalog::kMaxArguments - 2; each = each->next) {
    Field& field = fields.emplace_back(plain_field(*each));
    if (field.form == Form::number && functions.contains(field.name)) field.form = Form::function;
  }
  const std::string_view name = event.name;
  if (name.starts_with("funcgraph_")) return graph_fields(fields);
  if (const auto vector = field_named(fields, "vec"); vector && name.starts_with("softirq_")) {
    fields.push_back({"action", Form::softirq, vector->offset, vector->size});
  }
  return fields;
}

catalog::Argument argument_of(const Field& field) {
  using catalog::Type;
  if (field.form != Form::number && field.form != Form::duration) {
    return {field.name, Type::string, SHMTRACE_MAX_STRING};
  }
  if ((field.flags & TEP_FIELD_IS_POINTER) != 0) return {field.name, Type::pointer, field.size};
  const bool is_signed = (field.flags & TEP_FIELD_IS_SIGNED) != 0;
  return {field.name, is_signed ? Type::signed_integer : Type::unsigned_integer, field.size};
}

}  // namespace

Decoder::Decoder(const std::string& tracefs, std::string proc)
    : parser_(tep_alloc(), tep_free), proc_(std::move(proc)), task_names_(tracefs, proc_) {
  if (!parser_) throw std::bad_alloc();
  tep_set_long_size(parser_.get(), sizeof(long));
}

Decoder::~Decoder() = default;

void Decoder::add_event(const std::string& system, const std::string& format) {
  const std::string text = format + "\n";
  tep_event* event = nullptr;
  // It fails on many a print format, and still gives the fields.
  tep_parse_format(parser_.get(), &event, text.c_str(), text.size(), system.c_str());
  const tep_format_field* task =
      event != nullptr ? tep_find_common_field(event, "common_pid") : nullptr;
  if (task == nullptr) {
    throw Error("libtraceevent cannot read the format of the " + system + " event " +
                in_quotes(text.substr(0, text.find('\n'))) + "; leave it out of " +
                spelled(Setting::kernel));
  }
  Layout layout{plain_field(*task), fields_of(*event), {}};
  for (const std::string side : {"prev", "next"}) {
    const auto id = field_named(layout.fields, side + "_pid");
    const auto name = field_named(layout.fields, side + "_comm");
    if (id && name) layout.named_tasks.emplace_back(*id, *name);
  }
  if (const auto name = field_named(layout.fields, "newcomm")) {
    layout.named_tasks.emplace_back(field_named(layout.fields, "pid").value_or(layout.task), *name);
  }
  catalog::Description& description = descriptions_.emplace_back();
  description.id = model::kFirstKernelId + static_cast<std::uint32_t>(layouts_.size());
  description.index_in_group = static_cast<std::uint32_t>(layouts_.size());
  description.name = event->name;
  description.group = "kernel";
  description.arguments.push_back(argument_of({"common_task", Form::text}));
  for (const Field& field : layout.fields) description.arguments.push_back(argument_of(field));
  index_[static_cast<std::uint64_t>(event->id)] = layouts_.size();
  layouts_.push_back(std::move(layout));
}

bool Decoder::load_symbols() {
  if (std::ranges::none_of(layouts_, [](const Layout& layout) {
        return std::ranges::count(layout.fields, Form::function, &Field::form) != 0;
      })) {
    return true;
  }
  bool has_any = false;
  const std::string symbols = read_text(proc_ + "/kallsyms");
  // "ffffffff81000000 T name", then a tab and its module if it has one.
  for (const std::string_view line : split(symbols, '\n')) {
    const std::size_t blank = line.find(' ');
    if (blank == std::string_view::npos || line.size() < blank + 4) continue;
    const std::uint64_t address = parse_unsigned(line.substr(0, blank), 16).value_or(0);
    if (address == 0 || std::string_view("tTwW").find(line[blank + 1]) == std::string_view::npos) {
      continue;
    }
    std::string name(line.substr(blank + 3, line.find('\t') - (blank + 3)));
    has_any |= tep_register_function(parser_.get(), name.data(), address, nullptr) == 0;
  }
  // The first search sorts them, which is better done before the recording starts.
  if (has_any) tep_find_function(parser_.get(), 0);
  return has_any;
}

void Decoder::append(const Field& field, std::string_view event,
                     model::RecordWriter& record) const {
  switch (field.form) {
    case Form::number:
      record.number(number_of(field, event));
      break;
    case Form::text:
      record.text(text_of(field, event));
      break;
    case Form::bytes: {
      std::string digits;
      for (const char byte : bytes_of(field, event)) {
        digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
      }
      record.text(digits);
      break;
    }
    case Form::function: {
      const std::uint64_t address = number_of(field, event);
      const char* name = tep_find_function(parser_.get(), address);
      record.text(name != nullptr ? name : hex(address));
      break;
    }
    case Form::softirq:
      record.text(softirq_name(number_of(field, event)));
      break;
    case Form::duration:
      record.number(number_of(field, event) - number_at(event, field.start_offset, 8));
      break;
  }
}

void Decoder::decode(std::string_view event, std::uint64_t tsc, model::Words& out) {
  const auto found = index_.find(number_at(event, 0, 2));
  if (found == index_.end()) return;
  const Layout& layout = layouts_[found->second];
  for (const auto& [id, name] : layout.named_tasks) {
    task_names_.learn(static_cast<std::uint32_t>(number_of(id, event)), text_of(name, event));
  }
  const auto task = static_cast<std::uint32_t>(number_of(layout.task, event));
  model::RecordWriter record(out, descriptions_[found->second].id, tsc, task);
  record.text(task_names_.of(task));
  for (const Field& field : layout.fields) append(field, event, record);
}

}  // namespace shmtrace::tracefs
