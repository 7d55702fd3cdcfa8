#pragma once

#include <memory>
#include <string>

#include "shared/control/panel.hpp"

namespace shmtrace::segment {

/// Maps a live segment's control area, and holds its lock.
///
/// The lock is not Boost's file_lock. That covers the whole file, so it would collide with the
/// application's liveness lock, and closing any descriptor of the file would release it.
class Controller {
 public:
  /// Throws Error, saying why, if the segment cannot be steered.
  explicit Controller(const std::string& path);
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;
  ~Controller();

  [[nodiscard]] control::Panel& panel() noexcept { return *panel_; }
  [[nodiscard]] abi::Head& head() noexcept;

 private:
  struct Mapping;
  File file_;
  std::unique_ptr<Mapping> mapping_;
  std::unique_ptr<control::Panel> panel_;
};

}  // namespace shmtrace::segment
