#pragma once

#include <functional>
#include <memory>

#include "formats/segment/controller.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {

/// Locks a process's control area. Throws Error, saying why, if it cannot be steered.
[[nodiscard]] std::unique_ptr<segment::Controller> take_control(const std::string& path);

/// Calls `steer` with the path of each chosen process. One that refuses is named, and the others
/// are still changed. Returns the exit status, or throws what the first threw if all refuse.
[[nodiscard]] int steer_each(const TraceChoice& choice, model::Problems& problems,
                             const std::function<void(const std::string&)>& steer);

/// A command that changes a running process.
class Steering : public Command {
 public:
  void declare(Flags& flags) final {
    choice_.declare(flags);
    declare_own(flags);
  }
  int run(model::Problems& problems) final {
    return steer_each(choice_, problems,
                      [&](const std::string& path) { steer(*take_control(path)); });
  }

 private:
  virtual void declare_own(Flags& /*flags*/) {}
  virtual void steer(segment::Controller& controller) = 0;

  TraceChoice choice_;
};

}  // namespace shmtrace::app
