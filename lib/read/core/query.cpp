#include "read/core/query.hpp"

#include <cctype>

#include "base/setting.hpp"
#include "base/strings.hpp"

namespace shmtrace::core {

ObjectKey ObjectKey::parse(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (const auto process = parse_unsigned(text.substr(0, colon));
      process && *process <= UINT32_MAX && colon < text.size() - 1) {
    ObjectKey key = parse(text.substr(colon + 1));
    key.process = static_cast<std::uint32_t>(*process);
    return key;
  }
  const bool is_handle = text.find('@') == 1;
  const auto value =
      parse_unsigned(text.substr(std::min<std::size_t>(is_handle ? 2 : 1, text.size())));
  if (!value || std::isdigit(static_cast<unsigned char>(text[0])) != 0) {
    throw UsageError(spelled(Setting::object) + ": " + in_quotes(text) +
                     " is neither an id like r2128 nor a handle like r@8168586");
  }
  return {text[0], is_handle, *value};
}

std::string ObjectKey::text() const {
  return (process != 0 ? std::to_string(process) + ":" : "") + prefix +
         ((is_handle ? "@" : "") + std::to_string(value));
}

}  // namespace shmtrace::core
