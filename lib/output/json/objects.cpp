#include "output/json/objects.hpp"

#include <fmt/format.h>

#include "analysis/common/names.hpp"
#include "output/common/values.hpp"

namespace shmtrace::output {

JsonObjects::JsonObjects(const core::Reader& reader)
    : reader_(reader), owners_([](const std::string& name) {
        return ",\"owner\":" + (name.empty() ? "null" : json_string(name));
      }) {}

char* JsonObjects::put_identity(char* at, const model::Life& life) const {
  const model::Schema& schema = reader_.schema();
  if (!life.id) return put(at, R"(,"id":null,"handle":null,"parent":null,"parent_handle":null)");
  at = put_id(put(at, R"(,"id":")"), schema, life.id);
  at = put_handle(put(at, R"(","handle":")"), schema, life.id, life.begin_tsc);
  if (!life.parent) return put(at, R"(","parent":null,"parent_handle":null)");
  at = put_id(put(at, R"(","parent":")"), schema, life.parent);
  at = put_handle(put(at, R"(","parent_handle":")"), schema, life.parent, life.parent_begin_tsc);
  return put(at, "\"");
}

void JsonObjects::append_waits(const model::Life& life, Buffer& out) const {
  char separator = '[';
  for (const model::Life::Wait& wait : life.waits) {
    if (!wait.id) continue;
    char* at = out.reserve(2 * kOvershoot);
    *at = std::exchange(separator, ',');
    out.commit(put(put_handle(put(at + 1, "\""), reader_.schema(), wait.id, wait.begin_tsc), "\""));
  }
  out.append(separator == '[' ? "[]" : "]");
}

void JsonObjects::append_arguments(const model::Life& life, Buffer& out) {
  char separator = '{';
  arguments_.for_each(
      life, [&](const model::Event& event, std::size_t index, model::ArgumentReader& in) {
        const Keys& keys = keys_.get(*event.tracepoint, [](const model::Tracepoint& tracepoint) {
          Keys made{{}, most_name_bytes(tracepoint)};
          for (const catalog::Argument& argument : tracepoint.arguments) {
            made.arguments.emplace_back(json_string(argument.name) + ":");
          }
          return made;
        });
        char* at = out.reserve(keys.most_bytes + most_value_bytes(event));
        *at = std::exchange(separator, ',');
        out.commit(put_json_value(put(at + 1, keys.arguments[index]),
                                  event.tracepoint->arguments[index], in));
      });
  out.append(separator == '{' ? "{}" : "}");
}

void JsonObjects::append_stages(const model::Life& life, Buffer& out) {
  char separator = '{';
  for (const auto& [key, ns] : stages_.of(life)) {
    auto known = stage_keys_.find(key.bits());
    if (known == stage_keys_.end()) [[unlikely]] {
      const auto& tracepoints = reader_.schema().tracepoints();
      const std::string name = tracepoints[key.from].name + "->" + tracepoints[key.to].name;
      known = stage_keys_.emplace(key.bits(), Piece(json_string(name) + ":")).first;
    }
    char* at = out.reserve(known->second.size() + kOvershoot);
    *at = std::exchange(separator, ',');
    out.commit(put_unsigned(put(at + 1, known->second), ns));
  }
  out.append(separator == '{' ? "{}" : "}");
}

void JsonObjects::append(const model::Life& life, Buffer& out) {
  constexpr std::size_t kMostFixedBytes = 512;
  const Piece& opening = openings_.get(*life.first, [&](const model::Tracepoint& first) {
    const analysis::TypeName type = analysis::type_name(reader_.schema(), first.type);
    return Piece(fmt::format(R"({{"process":{},"type":{},"prefix":{})", first.process,
                             type.number ? std::to_string(*type.number) : json_string(type.name),
                             json_string({&type.prefix, 1})));
  });
  char* at = put_identity(put(out.reserve(kMostFixedBytes + opening.size()), opening), life);
  out.commit(put(at, ",\"waits_for\":"));
  append_waits(life, out);

  const model::TimeScale& scale = reader_.scale();
  const Piece& owner = owners_.of(life);
  const std::string_view outcome = name_of(life.outcome);
  at = put(out.reserve(kMostFixedBytes + owner.size()), R"(,"outcome":")");
  at += outcome.copy(at, outcome.size());
  if (life.id) {
    at = put_unsigned(put(at, R"(","begin_tsc":)"),
                      reader_.schema().own_tsc(life.type(), life.begin_tsc));
    at = put_signed(put(at, ",\"begin_ns\":"), scale.offset_ns(life.begin_tsc));
  } else {
    at = put(at, R"(","begin_tsc":null,"begin_ns":null)");
  }
  at = put(at, ",\"duration_ns\":");
  at = life.outcome == model::Outcome::complete ? put_unsigned(at, scale.ns(life.ticks()))
                                                : put(at, "null");
  at = put(put_unsigned(put(at, ",\"lcore\":"), life.thread->lcore), owner);
  at = put(at, ",\"size\":");
  at = life.fields.size() != 0 ? put_unsigned(at, life.fields.size()) : put(at, "null");
  out.commit(put(at, ",\"args\":"));
  append_arguments(life, out);
  out.append(",\"stages\":");
  append_stages(life, out);
  out.append("}\n");
}

}  // namespace shmtrace::output
