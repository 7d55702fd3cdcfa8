#include "device.hpp"

#include <unistd.h>

#include <system_error>

#include "tracepoints.hpp"

namespace target {

Device::Device(const Disk& disk, Faults& faults, const Options& options)
    : disk_(disk), faults_(faults) {
  if (options.avoids_uring) return;
  const int result = io_uring_queue_init(options.queue_depth, &ring_, 0);
  has_ring_ = result == 0;
  if (!has_ring_) refusal_ = std::generic_category().message(-result);
}

Device::~Device() {
  if (has_ring_) io_uring_queue_exit(&ring_);
}

void Device::submit(UringIo& io, const void* parent) {
  const Command& command = *io.command;
  SHMTRACE(trace::uring_submit, {.object = &io}, parent);
  if (faults_.hangs(command)) return;
  if (!has_ring_) return waiting_.push_back(&io);

  io_uring_sqe* entry = io_uring_get_sqe(&ring_);  // The ring is as deep as the queue.
  const std::uint64_t offset = command.lba * kBlockBytes;
  if (command.op == Op::read) {
    io_uring_prep_read(entry, disk_.descriptor(), command.buffer, command.bytes, offset);
  } else {
    io_uring_prep_write(entry, disk_.descriptor(), command.buffer, command.bytes, offset);
  }
  io_uring_sqe_set_data(entry, &io);
}

void Device::poll() { has_ring_ ? poll_ring() : poll_plain(); }

void Device::poll_ring() {
  const int submitted = io_uring_sq_ready(&ring_) != 0 ? io_uring_submit(&ring_) : 0;
  if (submitted < 0 && submitted != -EINTR && submitted != -EAGAIN && submitted != -EBUSY) {
    throw std::system_error(-submitted, std::generic_category(), "io_uring fails (try --no-uring)");
  }
  for (io_uring_cqe* entry = nullptr; io_uring_peek_cqe(&ring_, &entry) == 0;) {
    UringIo& io = *static_cast<UringIo*>(io_uring_cqe_get_data(entry));
    const int result = entry->res;
    io_uring_cqe_seen(&ring_, entry);
    reap(io, result);
  }
}

void Device::poll_plain() {
  for (UringIo* io : waiting_) {
    const Command& command = *io->command;
    const auto offset = static_cast<off_t>(command.lba * kBlockBytes);
    const ssize_t result = command.op == Op::read
                               ? pread(disk_.descriptor(), command.buffer, command.bytes, offset)
                               : pwrite(disk_.descriptor(), command.buffer, command.bytes, offset);
    reap(*io, result < 0 ? -errno : static_cast<int>(result));
  }
  waiting_.clear();
}

void Device::reap(UringIo& io, int result) {
  io.result = faults_.fails(*io.command) ? -EIO : result;
  faults_.pass(Stage::device, *io.command, {complete, &io});
}

void Device::complete(void* context) {
  const UringIo& io = *static_cast<UringIo*>(context);
  SHMTRACE(trace::uring_complete, {.object = &io}, io.result);
  io.done();
}

}  // namespace target
