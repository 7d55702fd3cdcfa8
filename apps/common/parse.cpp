// The one file that includes CLI11, which is slow to compile.
#include <unistd.h>
#include <CLI/CLI.hpp>

#include <algorithm>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "common/flags.hpp"
#include "common/manual.hpp"
#include "output/common/sink.hpp"

namespace shmtrace::app {
namespace {

using Kind = Flag::Kind;

/// CLI11 splits "[a,b]" into a list. No word of a command line holds this, which hides the bracket.
constexpr char kGuard = '\0';

std::string unguarded(std::string word) {
  if (word.ends_with(kGuard)) word.pop_back();
  return word;
}

void declare(CLI::App& parser, const Flag& flag) {
  const auto store_each = [&flag](const CLI::results_t& values) {
    for (const std::string& value : values) flag.store(unguarded(value));
    return true;
  };
  if (flag.kind == Kind::toggle) {
    parser
        .add_flag_callback(
            flag.names, [&flag] { flag.store(""); }, flag.help)
        ->disable_flag_override();
    return;
  }
  CLI::Option* option = parser.add_option(flag.names, store_each, flag.help);
  option->type_name(flag.value_name)->required(flag.is_required);
  if (flag.kind == Kind::repeated) option->take_all();
  if (flag.kind == Kind::rest) option->expected(1, -1)->allow_extra_args();
}

/// CLI11 would take the next word as an optional value, and drops an empty one after "=".
void spell_out_values(const Flags& flags, std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    for (const Flag& flag : flags.all()) {
      if (flag.kind == Kind::optional_value && *word == flag.names)
        word = words.insert(word + 1, "");
    }
  }
}

std::string unknown_word(const Flags& flags, const std::string& word) {
  if (!word.starts_with('-')) {
    const bool is_file = std::ranges::count(flags.all(), "-f,--file", &Flag::names) != 0 &&
                         access(word.c_str(), F_OK) == 0;
    return "unexpected " + in_quotes(word) + (is_file ? "; name a file as -f " + word : "");
  }
  std::vector<std::string> names;
  for (const Flag& flag : flags.all()) {
    for (const std::string_view name : split(flag.names, ',')) {
      if (name.starts_with("--")) names.emplace_back(name);
    }
  }
  return "unknown flag " + in_quotes(word) + (word.size() > 2 ? suggestion(word, names) : "");
}

}  // namespace

bool parse(const Flags& flags, const Usage& usage, std::vector<std::string> words) {
  if (words == std::vector<std::string>{"--manual"}) {
    output::print(manual_page(flags, usage));
    return false;
  }
  CLI::App parser(usage.summary, usage.program);
  parser.footer(usage.footer);
  parser.set_version_flag("--version", "shmtrace " SHMTRACE_VERSION, "Print the version and exit");
  parser.get_formatter()->column_width(28);
  parser.allow_extras();
  for (const Flag& flag : flags.all()) declare(parser, flag);
  spell_out_values(flags, words);
  for (std::string& word : words) {
    if (word.ends_with(']')) word += kGuard;
  }
  std::reverse(words.begin(), words.end());
  const std::string advice = " (see `" + usage.program + " --help`)";
  try {
    parser.parse(words);
  } catch (const CLI::CallForHelp&) {
    output::print(parser.help());
    return false;
  } catch (const CLI::CallForVersion& version) {
    output::print(std::string(version.what()) + "\n");
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what() + advice);
  }
  for (const std::string& word : parser.remaining()) {
    if (word != "--") throw UsageError(unknown_word(flags, unguarded(word)) + advice);
  }
  return true;
}

}  // namespace shmtrace::app
