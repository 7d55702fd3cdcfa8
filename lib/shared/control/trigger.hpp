// The syntax of triggers: [!]ACTION[:COUNT] [if EXPRESSION]
#pragma once

#include <shmtrace/abi/control.hpp>

#include <optional>
#include <string_view>

#include "shared/filter/expression.hpp"

namespace shmtrace::control {

struct TriggerCommand {
  bool removes = false;
  abi::Action action = abi::Action::trace_off;
  std::uint32_t count = abi::kUnlimited;
  std::optional<filter::Expression> condition;
};

/// Throws UsageError.
[[nodiscard]] TriggerCommand parse_trigger(std::string_view text);

[[nodiscard]] constexpr std::string_view action_name(abi::Action action) noexcept {
  return action == abi::Action::trace_on ? "traceon" : "traceoff";
}

}  // namespace shmtrace::control
