#include "capture/watch/event_matcher.hpp"

namespace shmtrace::capture {

EventMatcher::EventMatcher(const core::Reader& reader,
                           const std::vector<filter::Expression>& expressions)
    : reader_(reader) {
  for (const filter::Expression& each : expressions) rules_.push_back({{.filter = each}});
}

std::vector<std::string> EventMatcher::bind() {
  std::vector<std::string> complaints;
  for (Rule& rule : rules_) {
    try {
      if (!rule.selector)
        rule.selector.emplace(reader_.traces(), reader_.schema(), rule.query, std::nullopt);
    } catch (const UsageError& error) {
      complaints.emplace_back(error.what());
    }
  }
  return complaints;
}

const std::string* EventMatcher::match(const model::Event& event) {
  // No expression hides these two from a selector.
  if (event.kind == model::Kind::loss || event.kind == model::Kind::change) return nullptr;
  if (!event.is_selected && (event.life == nullptr || !event.life->is_selected)) return nullptr;
  for (Rule& rule : rules_) {
    if (rule.selector && rule.selector->is_selected(event)) return &rule.query.filter->text();
  }
  return nullptr;
}

}  // namespace shmtrace::capture
