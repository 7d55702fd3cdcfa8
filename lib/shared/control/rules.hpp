// The rules that decide whether a tracepoint is on when it registers.
#pragma once

#include <shmtrace/abi/control.hpp>

#include <string>
#include <vector>

#include "shared/catalog/description.hpp"
#include "shared/filter/event_list.hpp"

namespace shmtrace::control {

struct Rule {
  bool enables;
  std::string item;
};

[[nodiscard]] std::vector<Rule> read_rules(const abi::Settings& settings);
void write_rules(abi::Settings& settings, const std::vector<Rule>& rules);

/// `rules` followed by the items of `list`, less those that no longer matter. Throws Error if they
/// do not fit.
[[nodiscard]] std::vector<Rule> with_list(std::vector<Rule> rules, const filter::EventList& list,
                                          bool enables, filter::Descriptions known);

/// Sets a new tracepoint's switch by the rules. Takes no lock and never waits for a tool.
void apply_rules(abi::Settings& settings, abi::Switches& switches,
                 const catalog::Description& tracepoint);

}  // namespace shmtrace::control
