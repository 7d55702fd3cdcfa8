#include "common/flags.hpp"

#include "base/error.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"

namespace shmtrace::app {
namespace {

std::string long_name(const std::string& names) { return names.substr(names.rfind(',') + 1); }

std::uint64_t whole_number(const std::string& flag, const std::string& text, std::uint64_t least) {
  const auto number = parse_unsigned(text);
  if (number && *number >= least && *number <= INT32_MAX) return *number;
  throw UsageError(flag + ": " + in_quotes(text) + " is not a whole number from " +
                   std::to_string(least) + " to " + std::to_string(INT32_MAX));
}

}  // namespace

Flag& Flags::toggle(std::string names, bool& target, std::string help) {
  return add({Flag::Kind::toggle, std::move(names), "", std::move(help),
              [&target](const std::string&) { target = true; }});
}

Flag& Flags::text(std::string names, std::string value_name, std::string& target,
                  std::string help) {
  return checked_text(std::move(names), std::move(value_name), std::move(help),
                      [&target](const std::string& value) { target = value; });
}

Flag& Flags::checked_text(std::string names, std::string value_name, std::string help,
                          std::function<void(const std::string&)> use) {
  auto store = [use = std::move(use), flag = long_name(names)](const std::string& value) {
    if (value.empty()) throw UsageError(flag + " needs a value that is not empty");
    use(value);
  };
  return add({Flag::Kind::value, std::move(names), std::move(value_name), std::move(help), store});
}

Flag& Flags::number(std::string names, std::string value_name, std::optional<std::uint32_t>& target,
                    std::string help) {
  auto store = [&target, flag = long_name(names)](const std::string& value) {
    target = static_cast<std::uint32_t>(whole_number(flag, value, 0));
  };
  return add({Flag::Kind::value, std::move(names), std::move(value_name), std::move(help), store});
}

Flag& Flags::number(std::string names, std::string value_name, std::size_t& target,
                    std::string help, std::size_t least) {
  auto store = [&target, least, flag = long_name(names)](const std::string& value) {
    target = whole_number(flag, value, least);
  };
  return add({Flag::Kind::value, std::move(names), std::move(value_name), std::move(help), store});
}

Flag& Flags::size(std::string names, std::uint64_t& bytes, std::string help) {
  auto store = [&bytes, flag = long_name(names)](const std::string& value) {
    bytes = require_size(flag, value);
  };
  return add({Flag::Kind::value, std::move(names), "SIZE", std::move(help), store});
}

Flag& Flags::duration(std::string names, std::uint64_t& ns, std::string help,
                      std::uint64_t bare_unit_ns) {
  auto store = [&ns, bare_unit_ns, flag = long_name(names)](const std::string& value) {
    ns = require_duration(flag, value, bare_unit_ns);
  };
  return add({Flag::Kind::value, std::move(names), "TIME", std::move(help), store});
}

Flag& Flags::positional(std::string name, std::string& target, std::string help) {
  return add({Flag::Kind::positional, std::move(name), "", std::move(help),
              [&target](const std::string& value) { target = value; }});
}

Flag& Flags::rest(std::string name, std::vector<std::string>& target, std::string help) {
  return add({Flag::Kind::rest, std::move(name), "", std::move(help),
              [&target](const std::string& value) { target.push_back(value); }});
}

}  // namespace shmtrace::app
