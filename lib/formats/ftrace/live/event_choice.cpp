#include "formats/ftrace/live/event_choice.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/setting.hpp"
#include "base/strings.hpp"
#include "formats/ftrace/live/library.h"
#include "formats/ftrace/requests/rules.hpp"
#include "shared/filter_vm/vm.hpp"

namespace shmtrace::tracefs {
namespace {

struct Default {
  std::string_view events;
  bool is_expected;  ///< On this architecture, so that its absence is worth a note.
};
#if defined(__x86_64__) || defined(__i386__)
constexpr bool kIsX86 = true;
#else
constexpr bool kIsX86 = false;
#endif

/// All that can take a core from a poller, and the new name of a task that calls exec meanwhile.
constexpr std::array<Default, 8> kDefaults = {{{"nmi:nmi_handler", kIsX86},
                                               {"irq:irq_handler_*", true},
                                               {"irq:softirq_e*", true},
                                               {"irq_vectors:*_entry", kIsX86},
                                               {"irq_vectors:*_exit", kIsX86},
                                               {"ipi:ipi_e*", !kIsX86},
                                               {"sched:sched_switch", true},
                                               {"task:task_rename", true}}};

std::vector<std::string> take_list(char** list) {
  std::vector<std::string> names;
  for (char** name = list; name != nullptr && *name != nullptr; ++name) names.emplace_back(*name);
  tracefs_list_free(list);
  return names;
}

class Chooser {
 public:
  explicit Chooser(const std::string& directory) : directory_(directory) {
    for (const std::string& system : take_list(tracefs_event_systems(directory.c_str()))) {
      available_[system];
    }
  }

  /// Returns whether the item names any event.
  bool add(std::string_view item) {
    const std::size_t colon = item.find(':');
    std::string_view wanted_system;
    std::string_view glob = item;
    if (colon != std::string_view::npos) {
      wanted_system = item.substr(0, colon);
      glob = item.substr(colon + 1);
    } else if (available_.contains(item)) {
      wanted_system = std::exchange(glob, "*");
    }
    bool is_found = false;
    for (const auto& entry : available_) {
      if (!wanted_system.empty() && entry.first != wanted_system) continue;
      for (const std::string& name : events_of(entry.first)) {
        if (!vm::glob_matches(glob, name)) continue;
        chosen_.emplace(entry.first, name);
        is_found = true;
      }
    }
    return is_found;
  }

  UsageError unknown(std::string_view item) {
    const bool has_system = item.find(':') != std::string_view::npos;
    std::vector<std::string> names;
    for (const auto& entry : available_) {
      names.push_back(entry.first);
      for (const std::string& name : events_of(entry.first)) {
        names.push_back(has_system ? entry.first + ":" + name : name);
      }
    }
    return UsageError(spelled(Setting::kernel) + ": " + directory_ + "/available_events has no " +
                      in_quotes(item) + suggestion(item, names));
  }

  [[nodiscard]] std::vector<ChosenEvent> chosen() const {
    std::vector<ChosenEvent> events;
    events.reserve(chosen_.size());
    for (const auto& [system, name] : chosen_) events.push_back({system, name});
    return events;
  }

 private:
  /// Listed on demand, as a kernel has thousands.
  const std::vector<std::string>& events_of(const std::string& system) {
    std::vector<std::string>& names = available_[system];
    if (names.empty()) names = take_list(tracefs_system_events(directory_.c_str(), system.c_str()));
    return names;
  }

  const std::string& directory_;
  std::map<std::string, std::vector<std::string>, std::less<>> available_;
  std::set<std::pair<std::string, std::string>> chosen_;
};

void add_filter(std::vector<ChosenEvent>& events, std::string_view text) {
  const std::string advice = "; write it like 'nmi_handler:delta_ns > 1000'";
  if (text.find(':') == std::string_view::npos) {
    throw UsageError(spelled(Setting::kernel_filter) + " " + in_quotes(text) + " names no event" +
                     advice);
  }
  std::vector<std::string> names;
  for (ChosenEvent& event : events) {
    names.push_back(event.name);
    for (const std::string& prefix : {event.name + ":", event.system + ":" + event.name + ":"}) {
      if (!text.starts_with(prefix)) continue;
      const std::string expression(trim(text.substr(prefix.size())));
      if (expression.empty()) {
        throw UsageError(spelled(Setting::kernel_filter) + " " + in_quotes(text) +
                         " has no expression" + advice);
      }
      event.filter =
          event.filter.empty() ? expression : "(" + event.filter + ") && (" + expression + ")";
      return;
    }
  }
  const std::string_view name = text.substr(0, text.find(':'));
  throw UsageError(spelled(Setting::kernel_filter) + ": " + in_quotes(name) +
                   " is not among the events of " + spelled(Setting::kernel) +
                   suggestion(name, names));
}

}  // namespace

EventChoice choose_events(const std::string& directory, std::string_view list,
                          const std::vector<std::string>& filters) {
  Chooser chooser(directory);
  std::vector<std::string> missing;
  for (const std::string_view item : split(list.empty() ? "default" : list, ',')) {
    if (trim(item) != "default") {
      if (!chooser.add(trim(item))) throw chooser.unknown(trim(item));
      continue;
    }
    for (const auto& [usual, is_expected] : kDefaults) {
      if (!chooser.add(usual) && is_expected) missing.emplace_back(usual);
    }
  }
  EventChoice choice{chooser.chosen(), {}};
  if (choice.events.empty()) {
    throw Error("this kernel has none of the default events; choose some of " + directory +
                "/available_events with " + spelled(Setting::kernel) + "=EVENTS");
  }
  for (const ftrace::RequestRule& rule : ftrace::kRequestRules) {
    choice.needs_all_cpus |=
        std::ranges::count(choice.events, rule.completed, &ChosenEvent::name) != 0;
  }
  if (!missing.empty()) {
    choice.notes.push_back("skipped, as the kernel lacks them: " + join(missing, ", "));
  }
  for (const std::string& filter : filters) add_filter(choice.events, trim(filter));
  for (const ChosenEvent& event : choice.events) {
    if (event.filter.empty()) continue;
    choice.notes.push_back("the kernel keeps " + event.name + " only if " + event.filter);
  }
  return choice;
}

}  // namespace shmtrace::tracefs
