// Picks out the events that are incidents by themselves.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "read/core/reader.hpp"

namespace shmtrace::capture {

class EventMatcher {
 public:
  EventMatcher(const core::Reader& reader, const std::vector<filter::Expression>& expressions);

  /// Binds the expressions that name fields which the trace has by now, and returns what is wrong
  /// with each of the others.
  std::vector<std::string> bind();
  [[nodiscard]] bool empty() const noexcept { return rules_.empty(); }
  /// The text of the first expression that holds for a selected event or object, or null.
  [[nodiscard]] const std::string* match(const model::Event& event);

 private:
  struct Rule {
    core::Query query;
    std::optional<core::Selector> selector = {};  ///< It refers to `query`.
  };

  const core::Reader& reader_;
  std::deque<Rule> rules_;
};

}  // namespace shmtrace::capture
