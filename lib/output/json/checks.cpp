#include "output/json/checks.hpp"

#include "output/json/document.hpp"

namespace shmtrace::output {

std::string checks_json(const std::vector<analysis::Check>& checks) {
  Json json = {{"ok", passes(checks)}, {"checks", Json::array()}};
  for (const analysis::Check& check : checks) {
    json["checks"].push_back(
        {{"what", check.what},
         {"ok", check.is_ok()},
         {"value_ns", or_null(check.value_ns)},
         {"limit_ns", or_null(check.limit_ns)},
         {"baselines_ns", check.baselines_ns},
         {"cannot_tell", check.doubt.empty() ? Json(nullptr) : Json(check.doubt)}});
  }
  return json_text(json);
}

}  // namespace shmtrace::output
