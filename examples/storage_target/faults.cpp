#include "faults.hpp"

namespace target {

void Faults::pass(Stage stage, const Command& command, Continuation next) {
  if (stage != options_.slow_stage || command.number % options_.slow_every != 0) return next();
  if (command.lba < options_.slow_first_lba || command.lba > options_.slow_last_lba) return next();
  held_.push_back({Clock::now() + std::chrono::nanoseconds(options_.slow_ns), next});
}

void Faults::poll() {
  while (!held_.empty() && held_.front().until <= Clock::now()) {
    const Continuation next = held_.front().next;
    held_.pop_front();
    next();
  }
}

void Faults::stall_if_due(const Command& command) const {
  constexpr std::uint64_t kOnlyVictim = 100;
  if (options_.stall_ns == 0) return;
  const std::uint64_t every = options_.stall_every;
  if (every != 0 ? command.number % every != 0 : command.number != kOnlyVictim) return;
  const auto until = Clock::now() + std::chrono::nanoseconds(options_.stall_ns);
  while (Clock::now() < until) {
  }
}

}  // namespace target
