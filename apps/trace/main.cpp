// shmtrace: finds the command among the words, and runs it.
#include <fmt/core.h>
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

/// Flags may come before the command, so their values must not be taken for it.
bool takes_value(const std::string& word) {
  return std::ranges::any_of(commands(), [&](const CommandInfo& info) {
    Flags flags;
    const auto command = info.make();
    command->declare(flags);
    return std::ranges::any_of(flags.all(), [&](const Flag& flag) {
      const bool has_value = flag.kind == Flag::Kind::value || flag.kind == Flag::Kind::repeated;
      return has_value && std::ranges::count(split(flag.names, ','), word) != 0;
    });
  });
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
  auto word = words.begin();
  while (word != words.end() && word->starts_with('-')) {
    const bool skips_next = takes_value(*word++) && word != words.end();
    if (skips_next) ++word;
  }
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
