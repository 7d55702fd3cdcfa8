// The value that a gauge's event holds.
#pragma once

#include <bit>

#include "model/event.hpp"

namespace shmtrace::analysis {

[[nodiscard]] inline bool has_level(const model::Event& event) noexcept {
  return event.tracepoint->form == catalog::Form::gauge && !event.tracepoint->arguments.empty() &&
         event.has_arguments();
}

[[nodiscard]] inline double level_of(const model::Event& event) noexcept {
  const std::uint64_t bits = event.number(0);
  const catalog::Type type = event.tracepoint->arguments[0].type;
  if (type == catalog::Type::floating) return std::bit_cast<double>(bits);
  if (type == catalog::Type::signed_integer)
    return static_cast<double>(static_cast<std::int64_t>(bits));
  return static_cast<double>(bits);
}

}  // namespace shmtrace::analysis
