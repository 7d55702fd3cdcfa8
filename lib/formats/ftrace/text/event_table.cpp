#include "formats/ftrace/text/event_table.hpp"

#include <algorithm>

#include "formats/ftrace/text/pairs.hpp"
#include "model/record.hpp"

namespace shmtrace::ftrace {

static_assert(model::kFirstKernelId + EventTable::kMaxDescriptions + 3 * EventTable::kMaxNames <=
              UINT16_MAX);

EventTable::Entries::value_type* EventTable::find_or_add(std::string_view name) {
  constexpr std::size_t kLongestName = 128;
  if (const auto found = entries_.find(name); found != entries_.end()) return &*found;
  if (entries_.size() == kMaxNames || name.size() > kLongestName) return nullptr;
  const bool is_interrupt = name.ends_with("_entry") || name.ends_with("_exit");
  Entry entry{patterns_of(name), name == kMarker ? Wording::free : Wording::fixed,
              is_interrupt ? Wording::fixed : Wording::pairs};
  return &*entries_.emplace(name, std::move(entry)).first;
}

EventTable::Entry* EventTable::entry_of(std::string_view name) {
  const std::size_t middle = name.empty() ? 0 : static_cast<std::uint8_t>(name[name.size() / 2]);
  Entries::value_type*& recent = recent_[(name.size() * 37 + middle) % recent_.size()];
  if (recent == nullptr || !is_same(recent->first, name)) recent = find_or_add(name);
  return recent != nullptr ? &recent->second : nullptr;
}

Wording EventTable::split(std::string_view name, const Entry& entry, std::string_view text,
                          Fields& fields) {
  for (const Pattern* pattern : entry.patterns) {
    if (pattern->match(text, fields)) return entry.of_patterns;
  }
  fields.clear();
  if (has_names_as_words(name, text)) {
    split_words(text, fields);
    return Wording::fixed;
  }
  if (name.starts_with("sys_enter_") && split_call_arguments(text, fields)) return Wording::fixed;
  fields.clear();
  Scanner in(text);
  if (std::uint64_t number = 0; in.take("nvme") && in.number(number, INT32_MAX) && in.take(": ") &&
                                name.starts_with("nvme_")) {
    fields.push_back({"ctrl_id", FieldType::integer, number});
    text = in.rest();
  }
  split_pairs(text, fields);
  if (name.starts_with("softirq_") && fields.size() == 1 && fields[0].name == "vec")
    fields.push_back({"action", FieldType::text, 0, softirq_action(fields[0].number)});
  const bool is_free = std::ranges::count(fields, "text", &Field::name) != 0;
  return is_free ? Wording::free : entry.of_pairs;
}

const EventTable::Shape* EventTable::find_shape(const Entry& entry, const Fields& fields) noexcept {
  const auto is_alike = [](const std::pair<std::string, FieldType>& known, const Field& field) {
    return known.second == field.type && is_same(known.first, field.name);
  };
  for (const Shape& shape : entry.shapes) {
    if (std::ranges::equal(shape.fields, fields, is_alike)) return &shape;
  }
  return nullptr;
}

std::uint32_t EventTable::shape_id(std::string_view name, Entry& entry, const Fields& fields) {
  if (const Shape* known = find_shape(entry, fields)) return known->id;
  catalog::Description& description = descriptions_.emplace_back();
  description.index_in_group = count_++;
  description.id = model::kFirstKernelId + description.index_in_group;
  description.name = name;
  description.group = "kernel";
  description.arguments.push_back(describe({"common_task"}));
  Shape& shape = entry.shapes.emplace_back(Shape{description.id, {}});
  for (const Field& field : fields) {
    description.arguments.push_back(describe(field));
    shape.fields.emplace_back(field.name, field.type);
  }
  return shape.id;
}

std::optional<std::uint32_t> EventTable::parse(std::string_view name, std::string_view text,
                                               Fields& fields) {
  Entry* entry = entry_of(name);
  if (entry == nullptr) return std::nullopt;
  wording_ = split(name, *entry, unindented(text), fields);
  if (const Shape* known = find_shape(*entry, fields)) return known->id;
  if (entry->shapes.size() >= kMaxShapesOfName || count_ >= kMaxDescriptions) {
    fields = {{"text", FieldType::text, 0, text}};
  }
  return shape_id(name, *entry, fields);
}

std::optional<std::uint32_t> EventTable::id_of(std::string_view name, const Fields& fields) {
  Entry* entry = entry_of(name);
  if (entry == nullptr) return std::nullopt;
  return shape_id(name, *entry, fields);
}

}  // namespace shmtrace::ftrace
