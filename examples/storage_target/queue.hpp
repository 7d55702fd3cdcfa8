// The top layer: a host's queue of requests.
#pragma once

#include <vector>

#include "bdev.hpp"

namespace target {

struct Totals {
  std::uint64_t started = 0;
  std::uint64_t completed = 0;  ///< With those that failed.
  std::uint64_t failed = 0;
  std::uint64_t hung = 0;
};

class Queue {
 public:
  Queue(unsigned core, Bdev& bdev, Faults& faults, const Options& options);

  /// Requests that have started and will complete.
  [[nodiscard]] std::uint64_t in_flight() const {
    return totals_.started - totals_.completed - totals_.hung;
  }
  [[nodiscard]] const Totals& totals() const { return totals_; }

  /// Only while in_flight() is below the queue depth.
  void receive(Op op, std::uint64_t lba);

 private:
  struct Request {
    Command command;
    Queue* queue = nullptr;
    BdevIo below;
  };

  static void execute(void* context);
  static void reply(void* context);
  static void complete(void* context);

  Bdev& bdev_;
  Faults& faults_;
  shmtrace::Owner owner_;
  std::vector<std::byte> buffers_;
  std::vector<Request> requests_;
  std::vector<Request*> free_;
  Totals totals_;
};

}  // namespace target
