#include "formats/ftrace/text/event_table.hpp"

#include <algorithm>

#include "formats/ftrace/text/scanner.hpp"
#include "model/record.hpp"

namespace shmtrace::ftrace {

static_assert(model::kFirstKernelId + EventTable::kMaxDescriptions + 2 * EventTable::kMaxNames <=
              UINT16_MAX);

EventTable::Entry* EventTable::entry_of(std::string_view name) {
  constexpr std::size_t kLongestName = 128;
  if (const auto found = entries_.find(name); found != entries_.end()) return &found->second;
  if (entries_.size() == kMaxNames || name.size() > kLongestName) return nullptr;
  return &entries_.emplace(name, Entry{patterns_of(name)}).first->second;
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
  parse_fields(text, entry->patterns, fields);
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
