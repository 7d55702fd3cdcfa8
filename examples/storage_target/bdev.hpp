// The middle layer: a block device, which turns the kernel's results into a status.
#pragma once

#include "device.hpp"

namespace target {

class Bdev;

struct BdevIo {
  const Command* command = nullptr;
  Continuation done;
  int status = 0;
  Bdev* bdev = nullptr;
  UringIo below;
};

/// One poller's channel to the disk.
class Bdev {
 public:
  Bdev(const Disk& disk, Device& device, Faults& faults);

  void start(BdevIo& io, const void* parent);

 private:
  static void submit(void* context);
  static void complete(void* context);

  const Disk& disk_;
  Device& device_;
  Faults& faults_;
};

}  // namespace target
