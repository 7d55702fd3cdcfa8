// shmtrace: finds the command among the words, and runs it.
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "trace/command.hpp"

namespace shmtrace::app {
namespace {

std::vector<CommandInfo>& registry() {
  static std::vector<CommandInfo> all;
  return all;
}

const CommandInfo& find_command(std::string_view name) {
  const auto found = std::ranges::find(commands(), name, &CommandInfo::name);
  if (found != commands().end()) return *found;
  std::vector<std::string> names;
  for (const CommandInfo& command : commands()) names.emplace_back(command.name);
  struct stat status {};
  if (stat(std::string(name).c_str(), &status) == 0) {
    throw UsageError(
        fmt::format("there is no command \"{0}\"; to read that file, use -f {0}", name));
  }
  throw UsageError("there is no command " + in_quotes(name) + suggestion(name, names) +
                   " (see `shmtrace --help`)");
}

/// The first word that is neither a flag of this command nor a flag's value.
std::size_t first_bare_word(const CommandInfo& info, const std::vector<std::string>& words) {
  Flags flags;
  const auto command = info.make();
  command->declare(flags);
  const auto takes_value = [&](const std::string& word) {
    return std::ranges::any_of(flags.all(), [&](const Flag& flag) {
      const bool has_value = flag.kind == Flag::Kind::value || flag.kind == Flag::Kind::repeated;
      return has_value && std::ranges::count(split(flag.names, ','), word) != 0;
    });
  };
  std::size_t index = 0;
  while (index < words.size() && words[index].starts_with('-')) {
    index += takes_value(words[index]) ? 2 : 1;
  }
  return std::min(index, words.size());
}

/// Flags may come before the command, and what they take depends on it: -t has a value in `watch`
/// and none in `dump`. Returns the number of words if no command is named.
std::size_t place_of_command(const std::vector<std::string>& words) {
  const std::size_t after_dump_flags = first_bare_word(find_command("dump"), words);
  for (const CommandInfo& info : commands()) {
    const std::size_t index = first_bare_word(info, words);
    const bool is_a_value = index < after_dump_flags;
    if (index < words.size() && words[index] == info.name && !is_a_value) return index;
  }
  return after_dump_flags;
}

std::string list_commands() {
  constexpr std::array<std::string_view, 4> kTitles = {"Reading", "Analysing",
                                                       "Steering a running process", "Saving"};
  std::string text;
  std::optional<Section> section;
  for (const CommandInfo& command : commands()) {
    if (section != command.section)
      text += fmt::format("\n{}:\n", kTitles[static_cast<std::size_t>(command.section)]);
    section = command.section;
    text += fmt::format("  {:<11}{}\n", command.name, command.summary);
  }
  return text + "\n`shmtrace COMMAND --help` describes each one.";
}

int run(std::vector<std::string> words, model::Problems& problems) {
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const auto word = words.begin() + static_cast<std::ptrdiff_t>(place_of_command(words));
  const bool is_named = word != words.end();
  const CommandInfo& info = find_command(is_named ? *word : "dump");
  if (is_named) words.erase(word);

  Usage usage{is_named ? "shmtrace " + std::string(info.name) : "shmtrace",
              std::string(info.summary), "Example:\n"};
  for (const std::string_view line : split(info.example, '\n'))
    usage.footer += fmt::format("  {}\n", line);
  if (!is_named) {
    usage.summary = "Reads, analyses and steers traces. Without a command it prints the events.";
    usage.footer += list_commands();
  }
  Flags flags;
  const std::unique_ptr<Command> command = info.make();
  command->declare(flags);
  return parse(flags, usage, std::move(words)) ? command->run(problems) : kSuccess;
}

}  // namespace

const std::vector<CommandInfo>& commands() { return registry(); }

Registration::Registration(const CommandInfo& info) noexcept {
  const auto order = [](const CommandInfo& each) { return std::pair(each.section, each.name); };
  registry().insert(std::ranges::upper_bound(registry(), order(info), {}, order), info);
}

}  // namespace shmtrace::app

int main(int argc, char** argv) {
  return shmtrace::app::run_program("shmtrace", argc, argv, shmtrace::app::run);
}
