#include "shared/control/rules.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "shared/control/area.hpp"

namespace shmtrace::control {
namespace {

bool is_enabled_by(const std::vector<Rule>& rules, const catalog::Description& tracepoint) {
  bool is_enabled = false;
  for (const Rule& rule : rules) {
    try {
      if (filter::EventItem(rule.item, {&tracepoint, 1}).covers(tracepoint)) {
        is_enabled = rule.enables;
      }
    } catch (const Error&) {
      continue;  // Stray bytes, or a tool caught half-way: not a rule.
    }
  }
  return is_enabled;
}

}  // namespace

std::vector<Rule> read_rules(const abi::Settings& settings) {
  const std::size_t count = std::min<std::size_t>(
      __atomic_load_n(&settings.rule_count, __ATOMIC_ACQUIRE), abi::kMaxRules);
  std::vector<Rule> rules;
  for (std::size_t i = 0; i < count; ++i) {
    const abi::Rule copy = settings.rules[i];
    rules.push_back({copy.enables != 0, std::string(field_text(copy.item))});
  }
  return rules;
}

void write_rules(abi::Settings& settings, const std::vector<Rule>& rules) {
  for (std::size_t i = 0; i < rules.size(); ++i) {
    settings.rules[i].enables = rules[i].enables ? 1 : 0;
    set_field_text(settings.rules[i].item, rules[i].item);
  }
  abi::shared(settings.rule_count).store(static_cast<std::uint32_t>(rules.size()));
  abi::shared(settings.rules_version).fetch_add(1);
}

std::vector<Rule> with_list(std::vector<Rule> rules, const filter::EventList& list, bool enables,
                            filter::Descriptions known) {
  for (const filter::EventItem& item : list.items()) {
    std::erase_if(rules, [&](const Rule& old) { return item.is_all() || old.item == item.text(); });
    const bool item_enables = enables != item.is_negated();
    if (item_enables || !rules.empty()) rules.push_back({item_enables, item.text()});
  }
  if (rules.size() > abi::kMaxRules) {
    // A registered tracepoint keeps its switch, so a rule for it alone is the first to go.
    std::erase_if(rules, [&](const Rule& rule) {
      return std::ranges::any_of(known, [&](const catalog::Description& tracepoint) {
        return lowercase(tracepoint.name) == rule.item;
      });
    });
  }
  if (rules.size() > abi::kMaxRules) {
    throw Error("more than " + std::to_string(abi::kMaxRules) +
                    " rules for later tracepoints, so nothing changed; enabling or disabling "
                    "\"all\" starts afresh",
                ENOSPC);
  }
  return rules;
}

void apply_rules(abi::Settings& settings, abi::Switches& switches,
                 const catalog::Description& tracepoint) {
  // The description is in the catalog by now. So either a tool sees it there after changing the
  // rules, or the version has moved and this loop sees the tool's rules.
  constexpr int kAttempts = 8;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const std::uint32_t version = abi::shared(settings.rules_version).load();
    abi::shared(settings.tracepoints[tracepoint.id].is_enabled)
        .store(is_enabled_by(read_rules(settings), tracepoint) ? 1 : 0);
    if (abi::shared(settings.rules_version).load() == version) break;
  }
  publish_one(settings, switches, tracepoint.id);
}

}  // namespace shmtrace::control
