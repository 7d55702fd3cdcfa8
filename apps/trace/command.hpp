// A command of `shmtrace`. Each one lives in a file of its own and registers itself there.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "common/flags.hpp"
#include "common/program.hpp"

namespace shmtrace::app {

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Flags& flags) = 0;
  /// Returns the exit status. Throws UsageError or Error.
  virtual int run(model::Problems& problems) = 0;
};

enum class Section { read, analyse, steer, capture };

struct CommandInfo {
  std::string_view name;
  Section section;
  std::string_view summary;
  std::string_view example;  ///< One or more command lines.
  std::unique_ptr<Command> (*make)();
};

/// By section, then name.
[[nodiscard]] const std::vector<CommandInfo>& commands();

/// Registers a command when it is constructed, as a constant at namespace scope.
class Registration {
 public:
  explicit Registration(const CommandInfo& info) noexcept;
};

template <class Concrete>
[[nodiscard]] std::unique_ptr<Command> make() {
  return std::make_unique<Concrete>();
}

}  // namespace shmtrace::app
