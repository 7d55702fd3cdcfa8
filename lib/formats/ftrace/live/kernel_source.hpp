// A running process and the kernel under it, as one source.
#pragma once

#include <memory>

#include "formats/ftrace/live/session.hpp"
#include "model/source.hpp"

namespace shmtrace::tracefs {

/// Starts `session`, and adds a lane to `inner` for each CPU that one of its threads runs on. A
/// lane keeps its index as others appear, and can be read once. Throws Error.
[[nodiscard]] std::unique_ptr<model::LiveSource> add_kernel_lanes(
    std::unique_ptr<model::LiveSource> inner, std::shared_ptr<Session> session);

struct Sighting {
  model::Thread thread;
  std::uint64_t first_tsc;
};

/// The same under several processes. The lanes go with the first, cover the CPUs of all, and last
/// until that one is refreshed with Reach::last.
class SharedKernel {
 public:
  explicit SharedKernel(std::shared_ptr<Session> session) : session_(std::move(session)) {}
  [[nodiscard]] std::unique_ptr<model::LiveSource> add_to(std::unique_ptr<model::LiveSource> inner);

 private:
  std::shared_ptr<Session> session_;  ///< Until the first takes it.
  std::shared_ptr<std::vector<Sighting>> sightings_ = std::make_shared<std::vector<Sighting>>();
};

}  // namespace shmtrace::tracefs
