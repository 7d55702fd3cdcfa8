#include "analysis/why/fields.hpp"

#include <algorithm>

#include "model/number_names.hpp"

namespace shmtrace::analysis::why {
namespace {

using catalog::Type;

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

std::uint64_t to_sortable(Type type, std::uint64_t bits) noexcept {
  if (type == Type::floating && (bits & kSignBit) != 0) return ~bits;
  return type == Type::floating || type == Type::signed_integer ? bits ^ kSignBit : bits;
}

std::uint64_t from_sortable(Type type, std::uint64_t bits) noexcept {
  if (type == Type::floating && (bits & kSignBit) == 0) return ~bits;
  return type == Type::floating || type == Type::signed_integer ? bits ^ kSignBit : bits;
}

/// Links to other objects say nothing of this one, and a queue's depth is a symptom.
bool can_mark(const model::Tracepoint& tracepoint, std::uint32_t argument) {
  for (const auto* links : {&tracepoint.relations, &tracepoint.remote_parents, &tracepoint.waits}) {
    if (std::ranges::count(*links, argument, &catalog::Relation::argument) != 0) return false;
  }
  const std::string name = lowercase(tracepoint.arguments[argument].name);
  return tracepoint.form != catalog::Form::scope && tracepoint.context_argument != argument &&
         name != "qd" && name != "queue_depth" && name != "inflight";
}

const catalog::Argument& argument_of(const model::Schema& schema, FieldKey key) {
  return schema.tracepoints()[key.source].arguments[key.argument];
}

/// Tracepoints of one type that have an argument of the same name and type share its field.
FieldKey shared_key(const model::Schema& schema, std::uint16_t type,
                    const catalog::Argument& argument) {
  for (const model::Tracepoint& each : schema.tracepoints()) {
    for (std::size_t i = 0; each.pooled_type == type && i < each.arguments.size(); ++i) {
      if (each.arguments[i].name != argument.name || each.arguments[i].type != argument.type) {
        continue;
      }
      return {FieldKind::argument, static_cast<std::uint8_t>(i), 0, each.index};
    }
  }
  return {};
}

}  // namespace

std::uint64_t Texts::add(FieldKey key, std::string_view text) {
  constexpr std::size_t kMostTexts = 16'384;
  const std::uint64_t hash = std::hash<std::string_view>()(text);
  OfField& field = fields_[key];
  if (!field.has_too_many) field.texts.try_emplace(hash, text);
  if (field.texts.size() > kMostTexts) field = {{}, true};
  return hash;
}

void Texts::merge(const Texts& other) {
  for (const auto& [key, field] : other.fields_) {
    if (field.has_too_many) fields_[key] = {{}, true};
    for (const auto& [hash, text] : field.texts) add(key, text);
  }
}

bool Texts::has_too_many(FieldKey key) const {
  const auto found = fields_.find(key);
  return found != fields_.end() && found->second.has_too_many;
}

const std::vector<std::optional<FieldKey>>& FieldReader::keys_of(
    const model::Tracepoint& tracepoint) {
  auto& keys = keys_[tracepoint.index];
  for (auto i = static_cast<std::uint32_t>(keys.size()); i < tracepoint.arguments.size(); ++i) {
    keys.push_back(
        can_mark(tracepoint, i)
            ? std::optional(shared_key(schema_, tracepoint.pooled_type, tracepoint.arguments[i]))
            : std::nullopt);
  }
  return keys;
}

std::string FieldReader::owner_of(const Node& node) const {
  if (node.owned_by == nullptr) return "";
  model::Event event{};
  event.tracepoint = node.owned_by;
  event.tsc = node.owned_tsc;
  event.owner = node.owner;
  return owner_name(event);
}

void FieldReader::add_arguments(const Node& node, Texts& texts) {
  const std::size_t first = values_.size();
  model::Event event{};
  for (std::size_t at = 0; at < node.arguments.size(); at += 1 + event.payload_words) {
    event.tracepoint = &schema_.tracepoints()[node.arguments[at] >> 32];
    event.payload_words = static_cast<std::uint16_t>(node.arguments[at]);
    event.payload = &node.arguments[at + 1];
    if (!event.has_arguments()) continue;
    const auto& keys = keys_of(*event.tracepoint);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (!keys[i]) continue;
      FieldKey key = *keys[i];
      key.parent_type = node.parent_type;
      if (std::ranges::count(std::span(values_).subspan(first), key, &Value::key) != 0) continue;
      const Type type = event.tracepoint->arguments[i].type;
      values_.push_back({key, type == Type::string ? texts.add(key, event.text(i))
                                                   : to_sortable(type, event.number(i))});
    }
  }
}

void FieldReader::add_times(const std::vector<const Node*>& objects) {
  times_.resize(schema_.tracepoints().size());
  const auto for_each_step = [&](auto use) {
    for (const Node* node : objects) {
      for (const Node::Step& step : node->steps) use(step.tracepoint, 1U);
      for (const Node::Folded& stage : node->folded) use(stage.from, stage.count);
    }
  };
  for_each_step(
      [&](std::uint32_t tracepoint, std::uint32_t count) { times_[tracepoint] += count; });
  for_each_step([&](std::uint32_t tracepoint, std::uint32_t /*count*/) {
    const std::uint64_t times = std::exchange(times_[tracepoint], 0);
    if (times > 1) values_.push_back({{FieldKind::times, 0, 0, tracepoint}, times});
  });
}

std::vector<Value> FieldReader::values_of(const std::vector<const Node*>& objects, Texts& texts) {
  std::vector<const Node*> speakers;
  for (const Node* node : objects) {
    const auto same = std::ranges::find_if(speakers, [&](const Node* each) {
      return each->type == node->type && each->parent_type == node->parent_type;
    });
    if (same == speakers.end()) {
      speakers.push_back(node);
    } else if (node->end_tsc() - node->begin_tsc > (*same)->end_tsc() - (*same)->begin_tsc) {
      *same = node;
    }
  }
  values_.clear();
  for (const Node* node : speakers) {
    if (const std::string owner = owner_of(*node); !owner.empty()) {
      const FieldKey key{FieldKind::owner, 0, node->parent_type, node->type};
      values_.push_back({key, texts.add(key, owner)});
    }
    if (node->size != 0) {
      values_.push_back({{FieldKind::size, 0, node->parent_type, node->type}, node->size});
    }
    add_arguments(*node, texts);
  }
  add_times(objects);
  return values_;
}

bool has_ranges(const model::Schema& schema, FieldKey key) {
  if (key.kind == FieldKind::lcore || key.kind == FieldKind::owner) return false;
  if (key.kind != FieldKind::argument) return true;
  const catalog::Argument& argument = argument_of(schema, key);
  const bool is_number = argument.type == Type::unsigned_integer ||
                         argument.type == Type::signed_integer || argument.type == Type::floating;
  // An end may log the duration, which would explain everything.
  const std::uint16_t type = schema.tracepoints()[key.source].pooled_type;
  return is_number && argument.enumerators.empty() &&
         std::ranges::any_of(schema.tracepoints(), [&](const model::Tracepoint& each) {
           return each.pooled_type == type && each.role != catalog::Role::ends &&
                  std::ranges::count(each.arguments, argument.name, &catalog::Argument::name) != 0;
         });
}

Condition condition_on(const model::Schema& schema, FieldKey key) {
  constexpr std::array<const char*, 5> kNames = {"times", "tsc", "lcore", "owner", "size"};
  if (key.kind == FieldKind::argument) {
    return {key.kind, argument_of(schema, key).name,
            layer_name(schema, schema.tracepoints()[key.source].type, key.parent_type)};
  }
  Condition condition{key.kind, kNames[static_cast<std::size_t>(key.kind)]};
  if (key.kind == FieldKind::times) condition.event = schema.tracepoints()[key.source].name;
  if (key.kind >= FieldKind::owner) {
    condition.layer = layer_name(schema, static_cast<std::uint16_t>(key.source), key.parent_type);
  }
  return condition;
}

std::string word_for(const model::Schema& schema, FieldKey key, std::uint64_t bits) {
  if (key.kind != FieldKind::argument) return "";
  const model::NumberNames names(schema.tracepoints()[key.source]);
  const model::Tracepoint of_numbers{};
  const std::vector<std::uint64_t> payload(key.argument + 1,
                                           from_sortable(argument_of(schema, key).type, bits));
  model::Event event{};
  event.tracepoint = &of_numbers;
  event.payload = payload.data();
  event.payload_words = static_cast<std::uint16_t>(payload.size());
  const std::string_view word = names.of(event, key.argument);
  event.owner = 1;
  return std::string(word == names.of(event, key.argument) ? word : "");
}

FieldValue value_of(const model::Schema& schema, FieldKey key, std::uint64_t bits,
                    const Texts& texts) {
  if (key.kind == FieldKind::owner) return texts.at(key, bits);
  if (key.kind != FieldKind::argument) return bits;
  model::Tracepoint alone;
  alone.arguments = {argument_of(schema, key)};
  if (alone.arguments[0].type == Type::string) return texts.at(key, bits);
  bits = from_sortable(alone.arguments[0].type, bits);
  model::Event event{};
  event.tracepoint = &alone;
  event.payload = &bits;
  event.payload_words = 1;
  return argument_value(event, 0);
}

}  // namespace shmtrace::analysis::why
