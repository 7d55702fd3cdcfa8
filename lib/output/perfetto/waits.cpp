#include "output/perfetto/waits.hpp"

namespace shmtrace::output::perfetto {

void WaitFlows::add(const model::Batch& batch) {
  constexpr std::size_t kMostOfOneObject = std::size_t{1} << 16;
  for (const model::Batch::Wait& wait : batch.waits) {
    const std::uint64_t waiter = wait.waiter->id.bits();
    const std::uint64_t awaited = wait.awaited->id.bits();
    if (flows_[waiter].out.size() == kMostOfOneObject ||
        flows_[awaited].in.size() == kMostOfOneObject) {
      continue;
    }
    flows_[waiter].out.push_back(next_);
    flows_[awaited].in.push_back(next_++);
  }
}

void WaitFlows::take(model::ObjectId id, Details& begin, Details& end) {
  const auto found = flows_.find(id.bits());
  if (found == flows_.end()) return;
  for (const std::uint64_t flow : found->second.out) begin.flow_out(flow);
  // Not as a flow's terminal, which Perfetto takes for an error if the waiter is not selected.
  for (const std::uint64_t flow : found->second.in) end.flow_out(flow);
  flows_.erase(found);
}

}  // namespace shmtrace::output::perfetto
