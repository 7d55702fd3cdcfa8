// The bottom layer: one poller's io_uring on the disk's file.
#pragma once

#include <liburing.h>

#include <string>
#include <vector>

#include "disk.hpp"
#include "faults.hpp"

namespace target {

struct UringIo {
  const Command* command = nullptr;
  Continuation done;
  int result = 0;  ///< Bytes, or a negative errno.
};

/// Falls back on pread and pwrite where io_uring is refused, as it is in most containers.
class Device {
 public:
  Device(const Disk& disk, Faults& faults, const Options& options);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  /// `io.done` runs from a later poll().
  void submit(UringIo& io, const void* parent);
  void poll();

  [[nodiscard]] const char* engine() const { return has_ring_ ? "io_uring" : "pread"; }
  /// Why the kernel gave no ring, or "".
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

 private:
  void poll_ring();
  void poll_plain();
  void reap(UringIo& io, int result);
  static void complete(void* context);

  const Disk& disk_;
  Faults& faults_;
  io_uring ring_{};
  bool has_ring_ = false;
  std::string refusal_;
  std::vector<UringIo*> waiting_;  ///< Without a ring.
};

}  // namespace target
