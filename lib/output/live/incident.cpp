#include "output/live/incident.hpp"

#include <cctype>

#include "output/common/buffer.hpp"
#include "output/json/document.hpp"

namespace shmtrace::output {
namespace {

Json incident_fields(const capture::Saved& saved) {
  const auto text = [](const std::string& value) {
    return value.empty() ? Json(nullptr) : Json(value);
  };
  return {{"file", saved.path},
          {"app", text(saved.app)},
          {"pid", saved.pid != 0 ? Json(saved.pid) : Json(nullptr)},
          {"host", text(saved.host)},
          {"wall_ns", or_null(saved.wall_ns)},
          {"kind", saved.kind},
          {"cause", saved.cause},
          {"type", text(saved.type)},
          {"handle", text(saved.handle)},
          {"event", text(saved.event)},
          {"lcore", saved.lcore},
          {"duration_ns", or_null(saved.duration_ns)},
          {"more", saved.more},
          {"suppressed", saved.suppressed},
          {"finding", text(saved.finding)}};
}

}  // namespace

std::string incident_json(const capture::Saved& saved) {
  Json json = incident_fields(saved);
  json["remarks"] = saved.remarks;
  return json_text(json);
}

std::vector<std::string> incident_variables(const capture::Saved& saved) {
  std::string line = incident_json(saved);
  line.pop_back();
  std::vector<std::string> variables = {"SHMTRACE_FILE=" + saved.path, "SHMTRACE_JSON=" + line};
  Json fields = incident_fields(saved);
  fields.erase("file");
  for (const auto& field : fields.items()) {
    std::string& variable = variables.emplace_back("SHMTRACE_" + field.key() + "=");
    for (char& letter : variable) letter = static_cast<char>(std::toupper(letter));
    const Json& value = field.value();
    if (value.is_string()) variable += escaped(value.get<std::string>());
    if (value.is_number()) variable += value.dump();
  }
  return variables;
}

}  // namespace shmtrace::output
