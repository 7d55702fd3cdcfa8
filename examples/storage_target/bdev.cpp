#include "bdev.hpp"

#include <cerrno>

#include "tracepoints.hpp"

namespace target {

Bdev::Bdev(const Disk& disk, Device& device, Faults& faults)
    : disk_(disk), device_(device), faults_(faults) {
  SHMTRACE(trace::bdev_open, {.owner = disk.owner()}, device.engine(), disk.bytes() / kBlockBytes);
}

void Bdev::start(BdevIo& io, const void* parent) {
  SHMTRACE(trace::bdev_io_start, {.owner = disk_.owner(), .size = io.command->bytes, .object = &io},
           parent);
  io.bdev = this;
  faults_.pass(Stage::queue, *io.command, {submit, &io});
}

void Bdev::submit(void* context) {
  BdevIo& io = *static_cast<BdevIo*>(context);
  SHMTRACE(trace::bdev_io_submit, {.owner = io.bdev->disk_.owner(), .object = &io});
  io.below.command = io.command;
  io.below.done = {complete, &io};
  io.bdev->device_.submit(io.below, &io);
}

void Bdev::complete(void* context) {
  BdevIo& io = *static_cast<BdevIo*>(context);
  const int result = io.below.result;
  const bool is_whole = result == static_cast<int>(io.command->bytes);
  io.status = is_whole ? 0 : result < 0 ? result : -EIO;
  SHMTRACE(trace::bdev_io_done, {.owner = io.bdev->disk_.owner(), .object = &io}, io.status);
  io.done();
}

}  // namespace target
