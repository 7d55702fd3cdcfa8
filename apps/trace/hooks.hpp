// What the commands of the function and stack tracers share.
#pragma once

#include <memory>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "trace/steering.hpp"

namespace shmtrace::app {

inline constexpr std::string_view kHowToAddHooks =
    "build it with -finstrument-functions, and link shmtrace::functions or preload "
    "libshmtrace-functions.so";

/// As take_control(), for a process that has the hooks.
[[nodiscard]] inline std::unique_ptr<segment::Controller> take_hooks(const std::string& path) {
  auto controller = take_control(path);
  if (abi::shared(controller->head().control.settings.functions.has_hooks).load() == 0) {
    throw Error("that process has no function hooks; " + std::string(kHowToAddHooks));
  }
  return controller;
}

/// A positional argument that is one of `actions`.
inline void declare_action(Flags& flags, std::string& action, std::vector<std::string> actions,
                           std::string help) {
  flags.add({Flag::Kind::positional, "ACTION", "", std::move(help),
             [&action, known = std::move(actions)](const std::string& word) {
               if (std::ranges::count(known, word) == 0) {
                 throw UsageError(in_quotes(word) + " is none of " + join(known, ", "));
               }
               action = word;
             }});
}

}  // namespace shmtrace::app
