#include "queue.hpp"

#include "tracepoints.hpp"

namespace target {

Queue::Queue(unsigned core, Bdev& bdev, Faults& faults, const Options& options)
    : bdev_(bdev),
      faults_(faults),
      owner_(trace::kQueue, "queue" + std::to_string(core)),
      requests_(options.queue_depth + 1) {  // The spare one stands in for a hung request.
  constexpr std::size_t kAlignment = 4096;  // For direct I/O.
  buffers_.resize(requests_.size() * options.io_size + kAlignment);
  std::byte* buffer = buffers_.data() +
                      (kAlignment - reinterpret_cast<std::uintptr_t>(buffers_.data()) % kAlignment);
  for (Request& request : requests_) {
    request.queue = this;
    request.command.bytes = options.io_size;
    request.command.buffer = buffer;
    buffer += options.io_size;
    free_.push_back(&request);
  }
}

void Queue::receive(Op op, std::uint64_t lba) {
  Request& request = *free_.back();
  free_.pop_back();
  Command& command = request.command;
  command.number = ++totals_.started;
  command.op = op;
  command.lba = lba;
  SHMTRACE(trace::req_new, {.owner = owner_, .size = command.bytes, .object = &request}, op, lba);
  if (faults_.hangs(command)) ++totals_.hung;
  faults_.stall_if_due(command);
  faults_.pass(Stage::parse, command, {execute, &request});
}

void Queue::execute(void* context) {
  Request& request = *static_cast<Request*>(context);
  SHMTRACE(trace::req_executing, {.owner = request.queue->owner_, .object = &request});
  request.below.command = &request.command;
  request.below.done = {reply, &request};
  request.queue->bdev_.start(request.below, &request);
}

void Queue::reply(void* context) {
  Request& request = *static_cast<Request*>(context);
  SHMTRACE(trace::req_executed, {.owner = request.queue->owner_, .object = &request});
  request.queue->faults_.pass(Stage::reply, request.command, {complete, &request});
}

void Queue::complete(void* context) {
  Request& request = *static_cast<Request*>(context);
  Queue& queue = *request.queue;
  SHMTRACE(trace::req_completed, {.owner = queue.owner_, .object = &request}, request.below.status);
  ++queue.totals_.completed;
  if (request.below.status != 0) ++queue.totals_.failed;
  queue.free_.push_back(&request);
}

}  // namespace target
