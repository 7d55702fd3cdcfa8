#include "formats/ftrace/binary/event_layout.hpp"

extern "C" {
#include <event-parse.h>
}
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/strings.hpp"
#include "formats/ftrace/binary/print_format.hpp"
#include "formats/ftrace/text/event_table.hpp"

namespace shmtrace::ftrace {
namespace {

using Place = EventLayout::Field;
using Form = Place::Form;

static_assert(std::endian::native == std::endian::little);

std::string_view slice(std::string_view event, std::size_t offset, std::size_t size) {
  return event.substr(std::min(offset, event.size()), size);
}

std::uint64_t number_at(const Place& field, std::string_view event, std::size_t offset,
                        std::size_t size) {
  std::uint64_t value = 0;
  slice(event, offset, size).copy(reinterpret_cast<char*>(&value), sizeof value);
  if (!field.is_big_endian) return value;
  return __builtin_bswap64(value) >> (64 - 8 * std::clamp<std::size_t>(size, 1, 8));
}

std::string_view bytes_of(const Place& field, std::string_view event) {
  if ((field.flags & TEP_FIELD_IS_DYNAMIC) == 0) {
    return slice(event, field.offset, field.size != 0 ? field.size : event.size());
  }
  const std::uint64_t place = number_at(field, event, field.offset, 4);
  const std::size_t base = field.is_relative ? field.offset + 4 : 0;
  return slice(event, base + (place & UINT16_MAX), place >> 16);
}

Place plain_field(const tep_format_field& from) {
  Place field{from.name, Form::number, static_cast<std::uint32_t>(from.offset),
              static_cast<std::uint32_t>(from.size), from.flags};
  const std::string_view type = from.type;
  field.is_big_endian = tep_is_file_bigendian(from.event->tep);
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

std::optional<Place> field_named(const std::vector<Place>& fields, const std::string& name) {
  const auto found = std::ranges::find(fields, name, &Place::name);
  return found != fields.end() ? std::optional(*found) : std::nullopt;
}

/// The same arguments as the kernel's text gives.
std::vector<Place> graph_fields(const std::vector<Place>& own) {
  std::vector<Place> fields;
  if (auto function = field_named(own, "func"))
    fields.emplace_back(*function).form = Form::function;
  if (auto depth = field_named(own, "depth")) fields.push_back(*depth);
  const auto start = field_named(own, "calltime");
  if (const auto end = field_named(own, "rettime"); start && end) {
    fields.push_back({"duration_ns", Form::duration, end->offset, 8, 0, start->offset, false,
                      end->is_big_endian});
  }
  return fields;
}

/// The event's only argument, if it is one whose other fields mean nothing to people.
std::optional<Place> sole_field(std::string_view name, const std::vector<Place>& own) {
  if (name == "bprint" || name == "bputs") return Place{"text", Form::printed};
  if (name == "ipi_entry" || name == "ipi_exit") return Place{"reason", Form::printed};
  if (name == "print") return field_named(own, "buf");
  std::optional<Place> frames;
  if (name == "kernel_stack" || name == "user_stack") frames = field_named(own, "caller");
  if (frames) frames->form = Form::stack;
  return frames;
}

void spell_as_text(const tep_event& event, const tep_format_field& from, Place& field) {
  const std::string_view name = event.name;
  if (field.form != Form::number) return;
  if (std::string_view(from.type) == "dev_t") field.form = Form::device;
  if (name == "sched_switch" && field.name == "prev_state") field.enumerators = task_states(event);
  if (name == "irq_handler_exit" && field.name == "ret")
    field.enumerators = describe({"ret", FieldType::irq_result}).enumerators;
}

std::vector<Place> fields_of(const tep_event& event, bool is_like_text) {
  const std::set<std::string> functions = function_fields(event);
  std::vector<Place> fields;
  for (const tep_format_field* each = event.format.fields;
       each != nullptr && fields.size() < catalog::kMaxArguments - 2; each = each->next) {
    Place& field = fields.emplace_back(plain_field(*each));
    if (field.form == Form::number && functions.contains(field.name)) field.form = Form::function;
    if (is_like_text) spell_as_text(event, *each, field);
  }
  const std::string_view name = event.name;
  if (name.starts_with("funcgraph_")) return graph_fields(fields);
  if (const std::optional<Place> sole = sole_field(name, fields)) return {*sole};
  auto action = field_named(fields, name == "softirq_noise" ? "vector" : "vec");
  if (action && name.starts_with("softirq_")) {
    action->name = "action";
    fields.emplace_back(*action).form = Form::softirq;
  }
  return fields;
}

catalog::Argument argument_of(const Place& field) {
  using catalog::Type;
  if (field.form != Form::number && field.form != Form::duration) {
    return {field.name, Type::string, SHMTRACE_MAX_STRING};
  }
  if ((field.flags & TEP_FIELD_IS_POINTER) != 0) return {field.name, Type::pointer, field.size};
  const bool is_signed = (field.flags & TEP_FIELD_IS_SIGNED) != 0;
  return {field.name, is_signed ? Type::signed_integer : Type::unsigned_integer, field.size,
          field.enumerators};
}

}  // namespace

std::uint64_t EventLayout::Field::number_in(std::string_view event) const noexcept {
  const std::uint64_t value = number_at(*this, event, offset, size);
  if ((flags & TEP_FIELD_IS_SIGNED) == 0) return value;
  const unsigned spare = 64 - 8 * std::clamp(size, 1U, 8U);
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(value << spare) >> spare);
}

std::string_view EventLayout::Field::text_in(std::string_view event) const noexcept {
  std::string_view text = bytes_of(*this, event);
  text = text.substr(0, text.find('\0'));
  return size == 0 && text.ends_with('\n') ? text.substr(0, text.size() - 1) : text;
}

std::optional<EventLayout> EventLayout::of(tep_event& event, bool is_like_text) {
  const tep_format_field* task = tep_find_common_field(&event, "common_pid");
  if (task == nullptr) return std::nullopt;
  EventLayout layout;
  layout.event_ = &event;
  layout.name_ = std::string_view(event.name) == "print" ? kMarker : event.name;
  layout.task_ = plain_field(*task);
  layout.fields_ = fields_of(event, is_like_text);
  for (const std::string side : {"prev", "next"}) {
    const auto id = field_named(layout.fields_, side + "_pid");
    const auto name = field_named(layout.fields_, side + "_comm");
    if (id && name) layout.named_tasks_.emplace_back(*id, *name);
  }
  if (const auto name = field_named(layout.fields_, "newcomm"))
    layout.named_tasks_.emplace_back(field_named(layout.fields_, "pid").value_or(layout.task_),
                                     *name);
  for (const Field& field : layout.fields_) {
    if (field.form != Form::number) continue;
    layout.least_bytes_ = std::max(layout.least_bytes_, std::size_t{field.offset} + field.size);
  }
  return layout;
}

catalog::Description EventLayout::describe(std::uint32_t index) const {
  catalog::Description description;
  description.id = model::kFirstKernelId + index;
  description.index_in_group = index;
  description.name = name_;
  description.group = "kernel";
  description.arguments.push_back(argument_of({"common_task", Form::text}));
  for (const Field& field : fields_) description.arguments.push_back(argument_of(field));
  return description;
}

bool EventLayout::has_form(Form form) const noexcept {
  return std::ranges::count(fields_, form, &Field::form) != 0;
}

std::string EventLayout::function_at(std::uint64_t address) const {
  const char* name = tep_find_function(event_->tep, address);
  return name != nullptr ? name : hex(address);
}

/// The kernel stores as many frames as there were, whatever length the format gives the array.
std::string EventLayout::stack_in(const Field& field, std::string_view event) const {
  const std::size_t step = tep_get_long_size(event_->tep) == 4 ? 4 : 8;
  std::string frames;
  for (std::size_t at = field.offset; at + step <= event.size(); at += step) {
    const std::uint64_t address = number_at(field, event, at, step);
    if (address == 0 || address == UINT64_MAX >> (64 - 8 * step)) break;
    frames.append(frames.empty() ? "" : " <- ").append(function_at(address));
  }
  return frames;
}

std::string EventLayout::printed(std::string_view event) const {
  // The library reads a little past the end of a message's arguments.
  constexpr std::size_t kSpareBytes = 64;
  std::string bytes(event);
  bytes.resize(event.size() + kSpareBytes);
  tep_record record{};
  record.data = bytes.data();
  record.size = static_cast<int>(event.size());
  trace_seq line{};
  trace_seq_init(&line);
  tep_print_event(event_->tep, &line, &record, "%s", TEP_PRINT_INFO);
  std::string text(trim({line.buffer, line.len}));
  trace_seq_destroy(&line);
  const bool is_in_brackets = text.starts_with('(') && text.ends_with(')');
  return is_in_brackets && name_.starts_with("ipi_") ? text.substr(1, text.size() - 2) : text;
}

void EventLayout::append_fields(std::string_view event, model::RecordWriter& record) const {
  constexpr unsigned kMinorBits = 20;
  for (const Field& field : fields_) {
    switch (field.form) {
      case Form::number:
        record.number(field.number_in(event));
        break;
      case Form::text:
        record.text(field.text_in(event));
        break;
      case Form::bytes: {
        std::string digits;
        for (const char byte : bytes_of(field, event)) {
          for (const int shift : {4, 0}) digits += "0123456789abcdef"[(byte >> shift) & 15];
        }
        record.text(digits);
        break;
      }
      case Form::function:
        record.text(function_at(field.number_in(event)));
        break;
      case Form::softirq:
        record.text(softirq_action(field.number_in(event)));
        break;
      case Form::duration:
        record.number(field.number_in(event) - number_at(field, event, field.start_offset, 8));
        break;
      case Form::device: {
        const std::uint64_t device = field.number_in(event);
        record.text(fmt::format("{},{}", device >> kMinorBits, device & ((1U << kMinorBits) - 1)));
        break;
      }
      case Form::stack:
        record.text(stack_in(field, event));
        break;
      case Form::printed:
        record.text(printed(event));
        break;
    }
  }
}

}  // namespace shmtrace::ftrace
