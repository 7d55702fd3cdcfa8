// The words that a format's rules have for an argument's numbers. They are for people: a script
// gets the numbers.
#pragma once

#include <string_view>

#include "model/event.hpp"

namespace shmtrace::model {

/// Of one tracepoint.
class NumberNames {
 public:
  explicit NumberNames(const Tracepoint& tracepoint);

  [[nodiscard]] bool covers(std::size_t argument) const noexcept { return argument == argument_; }
  /// Empty if the number has no name. Names are plain words of under 32 letters.
  [[nodiscard]] std::string_view of(const Event& event, std::size_t argument) const noexcept {
    if (!covers(argument)) return {};
    const std::uint64_t number = event.number(argument);
    const bool is_apart = event.owner == 0 && !rule_->of_owner_0.empty();
    for (const NamedNumber& each : is_apart ? rule_->of_owner_0 : rule_->names) {
      if (each.number == number) return each.name;
    }
    return {};
  }

 private:
  std::size_t argument_ = SIZE_MAX;
  const NamingRule* rule_ = nullptr;
};

}  // namespace shmtrace::model
