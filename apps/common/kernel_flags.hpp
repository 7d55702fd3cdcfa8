// --kernel and the flags beside it, for the commands that capture a running process.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/flags.hpp"
#include "model/source.hpp"

namespace shmtrace::tracefs {
class Session;
class SharedKernel;
}  // namespace shmtrace::tracefs

namespace shmtrace::app {

class KernelFlags {
 public:
  void declare(Flags& flags);
  [[nodiscard]] bool is_wanted() const noexcept { return is_wanted_; }

  /// Sets the kernel's tracer up, if a flag asks for it. Call it before waiting for an application
  /// or running one: it throws Error, naming what is missing, and then leaves nothing changed.
  void prepare(model::Problems& problems);

  /// `source` with a lane for each CPU of its threads, or `source` itself if no flag asks for that.
  /// Each lane can be read once. The kernel's settings are put back when the result is destroyed.
  [[nodiscard]] std::unique_ptr<model::LiveSource> add_to(
      std::unique_ptr<model::LiveSource> source);
  /// The same for each of several processes, as tracefs::SharedKernel has it.
  [[nodiscard]] std::unique_ptr<model::LiveSource> add_to_one_of_many(
      std::unique_ptr<model::LiveSource> source);

 private:
  bool is_wanted_ = false;
  std::string events_;
  std::vector<std::string> filters_;
  std::vector<std::string> graph_functions_;
  std::uint64_t buffer_bytes_ = 0;
  std::shared_ptr<tracefs::Session> session_;
  std::shared_ptr<tracefs::SharedKernel> shared_;
};

}  // namespace shmtrace::app
