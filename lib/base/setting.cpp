#include "base/setting.hpp"

namespace shmtrace {
namespace {

/// An application meets only those of the parts that it links.
std::string_view in_plain_words(Setting setting) {
  switch (setting) {
    case Setting::filter:
      return "a reader's filter";
    case Setting::field_formats:
      return "with the fields";
    case Setting::root_functions:
      return "the root functions";
    case Setting::only_functions:
      return "the chosen functions";
    case Setting::skipped_functions:
      return "the skipped functions";
    default:
      return "the setting";
  }
}

std::string_view (*setting_spelling)(Setting) = in_plain_words;

}  // namespace

std::string spelled(Setting setting) { return std::string(setting_spelling(setting)); }

void spell_settings_with(std::string_view (*spelling)(Setting)) noexcept {
  setting_spelling = spelling;
}

}  // namespace shmtrace
