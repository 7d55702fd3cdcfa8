// Which kernel events to capture, and their filters.
#pragma once

#include <string>
#include <vector>

namespace shmtrace::tracefs {

struct ChosenEvent {
  std::string system;
  std::string name;
  std::string filter = {};

  [[nodiscard]] std::string file(const std::string& leaf) const {
    return "events/" + system + "/" + name + "/" + leaf;
  }
};

struct EventChoice {
  std::vector<ChosenEvent> events;
  std::vector<std::string> notes;  ///< What the trace will lack, for whoever reads it.
  bool needs_all_cpus = false;     ///< A request completes wherever its interrupt goes.
};

/// `list` has SYSTEM, SYSTEM:EVENT, EVENT or `default`, joined by commas; an EVENT may be a glob.
/// Each filter is EVENT:EXPRESSION. It only reads `directory`. Throws Error.
[[nodiscard]] EventChoice choose_events(const std::string& directory, std::string_view list,
                                        const std::vector<std::string>& filters);

}  // namespace shmtrace::tracefs
