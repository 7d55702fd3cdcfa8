#include "capture/watch/thresholds.hpp"

#include <algorithm>

#include "base/setting.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"

namespace shmtrace::capture {

void Thresholds::add(std::string_view text) {
  const std::string setting = spelled(Setting::threshold);
  for (const std::string_view item : split(text, ',')) {
    const std::size_t equals = item.rfind('=');
    const bool has_type = equals != std::string_view::npos;
    const std::string type(trim(item.substr(0, has_type ? equals : 0)));
    const std::uint64_t ns =
        require_duration(setting, trim(item.substr(has_type ? equals + 1 : 0)));
    if (ns == 0) throw UsageError(setting + ": everything is slower than 0; give a time like 5ms");
    if (has_type && type.empty()) throw UsageError(setting + ": no type precedes the =");
    if (!has_type) {
      general_ = ns;
    } else if (type == "stall") {
      stalls_ = ns;
    } else {
      by_type_[type] = ns;
    }
  }
}

std::optional<std::uint64_t> Thresholds::of(const model::Schema& schema, std::uint16_t type) const {
  if (!schema.has_end(type)) return std::nullopt;
  std::optional<std::uint64_t> found = general_;
  for (const auto& [word, ns] : by_type_) {
    if (!schema.is_called(type, word)) continue;
    found = ns;
    if (word.size() > 1) break;  // Types can share a letter, so a name wins.
  }
  return found;
}

std::uint64_t Thresholds::of_stalls() const {
  std::uint64_t shortest = UINT64_MAX;
  for (const auto& [name, ns] : by_type_) shortest = std::min(shortest, ns);
  return stalls_.value_or(general_.value_or(shortest));
}

std::vector<std::string> Thresholds::complaints(const model::Schema& schema) const {
  std::vector<std::string> choices;
  std::map<std::string, std::uint64_t> unmatched = by_type_;
  for (std::size_t index = 0; index < schema.types().size(); ++index) {
    const auto type = static_cast<std::uint16_t>(index);
    if (!schema.has_end(type)) continue;
    choices.push_back(schema.title_of(type) + " (" + schema.prefix_of(type) + ")");
    std::erase_if(unmatched, [&](const auto& each) { return schema.is_called(type, each.first); });
  }
  choices.emplace_back("stall");
  std::vector<std::string> complaints;
  for (const auto& [name, ns] : unmatched) {
    complaints.push_back(spelled(Setting::threshold) + ": no tracepoint ends objects of a type " +
                         in_quotes(name) + "; choose from " + join(choices, ", "));
  }
  return complaints;
}

}  // namespace shmtrace::capture
