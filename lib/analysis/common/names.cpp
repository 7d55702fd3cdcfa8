#include "analysis/common/names.hpp"

#include "base/setting.hpp"

namespace shmtrace::analysis {

std::vector<bool> choose_types(const model::Schema& schema, const std::vector<std::string>& words) {
  std::vector<bool> is_chosen(schema.types().size(), words.empty());
  for (const std::string& word : words) {
    std::vector<std::string> choices;
    bool is_known = false;
    for (std::size_t index = 0; index < is_chosen.size(); ++index) {
      const auto type = static_cast<std::uint16_t>(index);
      choices.push_back(schema.title_of(type) + " (" + schema.prefix_of(type) + ")");
      if (schema.is_called(type, word)) is_chosen[index] = is_known = true;
    }
    if (is_known) continue;
    throw UsageError(
        spelled(Setting::object_type) + ": the trace has no type " + in_quotes(word) +
        (choices.empty() ? ", nor any other" : "; choose from " + join(choices, ", ")));
  }
  return is_chosen;
}

}  // namespace shmtrace::analysis
