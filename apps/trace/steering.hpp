#pragma once

#include <memory>

#include "formats/segment/controller.hpp"
#include "trace/command.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {

/// Locks the chosen process's control area. Throws Error, saying why, if it cannot be steered.
[[nodiscard]] std::unique_ptr<segment::Controller> take_control(const TraceChoice& choice,
                                                                model::Problems& problems);

/// A command that changes a running process.
class Steering : public Command {
 public:
  void declare(Flags& flags) final {
    choice_.declare(flags);
    declare_own(flags);
  }
  int run(model::Problems& problems) final {
    steer(*take_control(choice_, problems));
    return kSuccess;
  }

 private:
  virtual void declare_own(Flags& /*flags*/) {}
  virtual void steer(segment::Controller& controller) = 0;

  TraceChoice choice_;
};

}  // namespace shmtrace::app
