// A command's flags, declared as data. Parsing and help both work from it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace shmtrace::app {

struct Flag {
  enum class Kind {
    toggle,
    value,
    optional_value,  ///< --name or --name=VALUE; the first stores "".
    repeated,
    positional,
    rest,  ///< All remaining words.
  };

  Kind kind;
  std::string names;  ///< "-f,--file", or a positional's name.
  std::string value_name;
  std::string help;
  std::function<void(const std::string&)> store;  ///< May throw UsageError.
  bool is_required = false;

  Flag& required() {
    is_required = true;
    return *this;
  }
};

/// The variables must outlive parse(). The Flag that each call returns lasts until the next call.
class Flags {
 public:
  Flag& toggle(std::string names, bool& target, std::string help);
  /// An empty value is refused, since it usually is an unset shell variable.
  Flag& text(std::string names, std::string value_name, std::string& target, std::string help);
  /// The same for a value that `use` parses.
  Flag& checked_text(std::string names, std::string value_name, std::string help,
                     std::function<void(const std::string&)> use);
  Flag& number(std::string names, std::string value_name, std::optional<std::uint32_t>& target,
               std::string help);
  Flag& number(std::string names, std::string value_name, std::size_t& target, std::string help,
               std::size_t least = 0);
  Flag& size(std::string names, std::uint64_t& bytes, std::string help);
  /// A bare number counts in `bare_unit_ns`, and is refused if that is 0.
  Flag& duration(std::string names, std::uint64_t& ns, std::string help,
                 std::uint64_t bare_unit_ns = 0);
  Flag& positional(std::string name, std::string& target, std::string help);
  Flag& rest(std::string name, std::vector<std::string>& target, std::string help);
  Flag& add(Flag flag) { return flags_.emplace_back(std::move(flag)); }

  [[nodiscard]] const std::vector<Flag>& all() const noexcept { return flags_; }

 private:
  std::vector<Flag> flags_;
};

struct Usage {
  std::string program;  ///< "shmtrace info"
  std::string summary;
  std::string footer;
};

/// Stores the values. Returns false if it printed the help, the version or, for --manual, a manual
/// page instead. Throws UsageError.
[[nodiscard]] bool parse(const Flags& flags, const Usage& usage, std::vector<std::string> words);

}  // namespace shmtrace::app
